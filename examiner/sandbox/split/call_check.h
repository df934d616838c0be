/* Examines what a split check hands to the workspace's cell when it starts a program there.
 *
 * If the check sends the test itself across, the builder's code can read and alter the test. Such a
 * run counts as shared. Input for the builder's program may cross freely, so the work here is to
 * tell tests from input. own_paths.h looks for another mistake in the same calls. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

typedef struct {
    Pool *pool;
    int check_root;
    int workspace_root;
    Map given;          /* what the check has written to the shared folder */
    Map with_code;      /* the source files in `given`, and the folders above them */
    const char *shared; /* why the run counts as shared; NULL while it does not */
    bool has_sent_code; /* a call took code across, so later calls may find it in the workspace */
    bool would_tell_answer; /* a call has an expected answer in its command line */
} CallCheck;

/* A program that a stand-in is about to start. */
typedef struct {
    Strings words;
    Strings variables;
    const char *folder; /* the caller's */
    const char *input;  /* what its standard input is, as /proc names it */
} StandinCall;

/* For each file that the check writes. */
void call_check_note_file(CallCheck *calls, const char *path);
/* Sets `shared` if the call would run the check's own code, or a test runner. Fails if it would
 * show the builder's code an expected answer. */
MUST_CHECK bool call_check_take_call(CallCheck *calls, const StandinCall *call, Error *error);
