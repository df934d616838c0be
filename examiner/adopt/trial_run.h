/* Runs an adopted suite in a cell, with one recipe after another until one works. Nothing from the
 * workspace runs outside a cell, and nothing enters the ledger. */
#pragma once

#include "examiner/adopt/adoption.h"
#include "examiner/adopt/tryout.h"

typedef struct {
    VEC(Tryout) all;
    size_t chosen;
    const CheckRun *bridged; /* the suite across the bridge, if that was tried */
} Tryouts;

/* Call it once the project's other files are written. Writes the policy file: the text `policy`,
 * followed by the recipe that did best. */
MUST_CHECK bool tryouts_run(const Adoption *adoption, const char *policy, RunWatcher *watcher,
                            Tryouts *tryouts, Error *error);

bool tryout_ran_suite(const Tryout *tryout);
bool tryout_has_passed(const Tryout *tryout);
/* Whether the check will pass as the workspace is, once tests that fail already are excused. */
bool tryout_will_pass(const Tryout *tryout);
