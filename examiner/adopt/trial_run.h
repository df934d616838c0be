/* Running an adopted suite in a cell, with one supply after another until one serves. Nothing of
 * the workspace runs outside a cell, and nothing enters the ledger. */
#pragma once

#include "examiner/adopt/adoption.h"
#include "examiner/run/run.h"

typedef struct {
    Recipe recipe;
    const char *refusal;     /* why nothing could run; or NULL */
    const char *setup_words; /* the output of the step that failed; or NULL */
    size_t failed_step;      /* its place */
    CheckRun suite;          /* if neither is set */
    Strings left_out;        /* of the snapshot */
    Strings unchosen;        /* see unchosen.h */
} Tryout;

typedef struct {
    VEC(Tryout) all;
    size_t chosen;
    const CheckRun *bridged; /* the suite across the bridge, if that was tried */
} Tryouts;

/* The project's other files are written. Writes its policy, as `policy` and then the supply that
 * did best. */
MUST_CHECK bool tryouts_run(const Adoption *adoption, const char *policy, RunWatcher *watcher,
                            Tryouts *tryouts, Error *error);

bool tryout_ran_suite(const Tryout *tryout);
bool tryout_has_passed(const Tryout *tryout);
/* Whether the check will pass as the workspace is, once tests that fail already are excused. */
bool tryout_will_pass(const Tryout *tryout);
