/* What the supervisor makes of the calls that it watches (syscall_watch.h): those of a split check,
 * and those of any check's services.
 *
 * A split check has only stand-ins and blanks in the place of the workspace. A search of those
 * would find nothing and pass, so the check is stopped as soon as it would get a wrong answer from
 * them. */
#pragma once

#include "examiner/sandbox/sandbox.h"
#include "examiner/sandbox/split/call_check.h"
#include "examiner/sandbox/split/loop_input.h"

#include <poll.h>

typedef struct {
    int listener;
    size_t service; /* from 1; 0 for the check's own command */
} Watched;

typedef struct {
    Handover handover; /* has the roots of the cells; under shared, the workspace's is -1 */
    LoopInput input;
    Map made; /* under shared: the workspace's files that each service has made itself */
    VEC(Watched) watched;
    VEC(size_t) builders; /* which of them have run or read the builder's files, by `service` */
} Observer;

Observer observer_start(Pool *pool, int check_root, int workspace_root);
/* Takes the listener over, and keeps it open for as long as it has processes. */
void observer_add(Observer *observer, int listener, size_t service);
/* One event for each of `watched`, to be polled and then served. */
void observer_fill_events(const Observer *observer, struct pollfd *events);
/* Gives why the check must stop, or CAUSE_NONE. */
Cause observer_serve(Observer *observer, const struct pollfd *events, Error *error);

/* For a service that never got ready: if it was the builder's, the check has failed. */
void observer_judge_service(const Observer *observer, size_t service, Outcome *outcome);
/* Adds what was seen to the outcome of a check that has ended. */
void observer_conclude(const Observer *observer, Outcome *outcome);
