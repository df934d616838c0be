/* Measures a running cell from outside, where the cell cannot slow or stop the measuring. It is how
 * memory and processes are limited on a host that gives us no cgroup. */
#pragma once

#include "examiner/sandbox/cell.h"

enum { WATCHDOG_MILLISECONDS = 100 };

/* The limit on memory or processes that a job's two cells exceed together, or CAUSE_NONE.
 * CAUSE_LOST if they cannot be measured. */
Cause watchdog_look(const Cell *one, const Cell *other, const Limits *limits);
/* Whether the cell has no process but PID 1. */
bool watchdog_is_empty(const Cell *cell);
/* Whether the disk that `fd` is on has no room for another byte or another file. */
bool watchdog_disk_is_full(int fd);
