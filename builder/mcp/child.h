/* A child process that `poll` can wait for, and that does not outlive this one. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 for none, and in the child itself */
    int ended; /* readable once it has ended */
} Child;

/* Returns in both processes. Only for a process without threads. The child has a session of its
 * own, and must leave by `exec` or `_exit`. */
MUST_CHECK bool child_fork(Child *child, Error *error);
/* Asks it and its group to end, and waits a while for it to. */
void child_dismiss(const Child *child, int milliseconds);
/* Kills what is left of it and its group. True if it had ended with status 0. */
bool child_reap(Child *child);
