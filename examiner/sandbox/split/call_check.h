/* What a split check hands to the workspace's cell when it starts a program there.
 *
 * Two mistakes would make a pass mean less than it says. The check names a file of its own, which
 * that cell lacks or has the builder's version of. Or it sends the test itself across, where the
 * builder's code can read and alter it. Input for the builder's program is neither. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

typedef struct {
    Pool *pool;
    int check_root;
    int workspace_root;
    Map given;          /* what the check has written to the shared folder */
    Map with_code;      /* the source files among that, and the folders above them */
    const char *shared; /* why the run counts as shared; NULL while it does not */
    bool has_sent_code; /* by a call, so that a later one may find it in the workspace */
    bool would_tell_answer;
} Handover;

/* A program that a stand-in is about to start. */
typedef struct {
    Strings words;
    Strings variables;
    const char *folder; /* the caller's */
    const char *input;  /* what its standard input is, as /proc names it */
} HandoverCall;

/* For each file that the check writes. */
void handover_note_file(Handover *handover, const char *path);
/* Fails if the call names a file of the check's cell, or starts a runner that means its tests. */
MUST_CHECK bool handover_check_paths(const Handover *handover, const HandoverCall *call,
                                     Error *error);
/* Sets `shared` if the call would run the check's own code, or a test runner. Fails if it would
 * show the builder's code an expected answer. */
MUST_CHECK bool handover_take_call(Handover *handover, const HandoverCall *call, Error *error);
