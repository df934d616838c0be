/* The inside of a cell: its first process, PID 1. It confines itself, reports REPORT_READY, runs
 * the job, and reports how the job ended. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

#include <sys/types.h>

/* Call in a process that was just cloned into the cell's namespaces. `user` and `group` are its IDs
 * outside them, and `channel` leads to the supervisor. */
_Noreturn void cell_init_main(const CellPlan *plan, uid_t user, gid_t group, int channel);
