/* What the supervisor makes of the system calls that it watches (syscall_watch.h).
 *
 * A split check has only stand-ins and blanks instead of the workspace. A search of those would
 * find nothing and pass, so the check is stopped as soon as it would get a wrong answer from them.
 *
 * Any check's services are watched to learn whether they use the builder's files. If one that does
 * fails to start, that is a failure of the work and not an error of the check.
 *
 * Call file_use_check_start first, and file_use_check_conclude when the job has ended. */
#pragma once

#include "examiner/sandbox/outcome.h"
#include "examiner/sandbox/split/call_check.h"
#include "examiner/sandbox/split/loop_input.h"

#include <poll.h>

typedef struct {
    int listener;
    size_t service; /* from 1; 0 for the check's own command */
} Watched;

typedef struct {
    CallCheck calls; /* has the roots of the cells; under shared, the workspace's is -1 */
    LoopInput input;
    Map made_by_services; /* under shared: the workspace's files that each service made itself */
    VEC(Watched) watched;
    VEC(size_t) used_builders_files; /* the `service` of each that ran or read such a file */
} FileUseCheck;

FileUseCheck file_use_check_start(Pool *pool, int check_root, int workspace_root);
/* Takes the listener over, and keeps it open for as long as it has processes. */
void file_use_check_add(FileUseCheck *file_use, int listener, size_t service);
/* Writes one event for each item of `watched`, for the caller to poll. */
void file_use_check_fill_events(const FileUseCheck *file_use, struct pollfd *events);
/* Serves the polled events. Returns why the check must stop, or CAUSE_NONE. */
Cause file_use_check_serve(FileUseCheck *file_use, const struct pollfd *events, Error *error);

/* For a service that never got ready: if it used the builder's files, the check has failed. */
void file_use_check_judge_service(const FileUseCheck *file_use, size_t service, Outcome *outcome);
/* Adds what was seen to the outcome of a check that has ended. */
void file_use_check_conclude(const FileUseCheck *file_use, Outcome *outcome);
