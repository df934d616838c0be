/* A child process that `poll` can wait for. Get one from child_fork or child_watch, and call
 * child_reap at the end. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 for none, and in the child itself */
    int ended; /* readable once the child has ended */
} Child;

/* Returns in both processes. Only for a process without threads. The child has a session of its
 * own, dies with its parent, and must leave by `_exit`. */
MUST_CHECK bool child_fork(Child *child, Error *error);
/* Takes over a process that we have just started. On failure the process is killed. */
MUST_CHECK bool child_watch(Child *child, pid_t pid, Error *error);
/* Sends SIGTERM to the child's process group, and waits a while for the child to end. */
void child_terminate(const Child *child, int milliseconds);
/* Kills what is left of the child and its group. True if the child had ended with status 0. */
bool child_reap(Child *child);
