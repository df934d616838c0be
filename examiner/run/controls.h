/* `warrant check --controls`: the checks, tried on workspaces whose right results are known. */
#pragma once

#include "examiner/run/run.h"

typedef enum {
    FLAW_VACUOUS,       /* a check passes on the empty and on the hollow workspace */
    FLAW_FAILS_GOOD,    /* a check does not pass on a good one */
    FLAW_MISSES_BROKEN, /* no check of a promise fails on one that breaks it */
    FLAW_CANNOT_START,  /* a control was not examined, since its setup failed */
} FlawKind;

/* Members that its kind has no use for are NULL. */
typedef struct {
    FlawKind kind;
    const Check *check;
    const Control *control;
    const char *promise;
    const char *words;
} Flaw;

typedef struct {
    Run empty;
    Run hollow;     /* a real workspace's files, emptied; its programs do nothing and succeed */
    VEC(Run) known; /* one for each of the policy's controls */
    VEC(Flaw) flaws;
} ControlResults;

/* Runs the checks on an empty workspace, on a hollow one and on each of the policy's controls, and
 * records nothing.
 *
 * The hollow workspace is modelled on the first good control, or else on options->workspace, which
 * may be NULL. `pending` has an item for each check. Tests that fail on `reference`, unless it is
 * NULL, are allowed to fail on the controls. */
MUST_CHECK bool controls_run(Pool *pool, const RunOptions *options, const bool *pending,
                             const Tree *reference, ControlResults *results, Error *error);
/* The results as they are stored, without any output. */
json_t *control_results_json(const Controls *controls, const ControlResults *results);
