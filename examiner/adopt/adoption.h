/* What `warrant init` finds in a workspace: its test suite, and recipes for the suite's toolchain
 * and dependencies. Init calls adoption_find, writes the project with templates.h, and then tries
 * the recipes with trial_run.h. */
#pragma once

#include "examiner/adopt/setup_recipe.h"
#include "examiner/adopt/test_script.h"

typedef struct {
    Survey survey;       /* its runner is RUNNER_NONE if the suite is a command */
    const char *command; /* such as "make test"; NULL if the suite has a runner */
    bool is_empty;       /* the runner was named, and has no tests here yet */
    TestScript script;
    Recipes recipes;  /* at least one */
    Strings imports;  /* for the bridge */
    Strings products; /* patterns for snapshot.exclude */
} Adoption;

/* False if there is no suite. The survey's runner, if it has one, is the user's choice. */
bool adoption_find(Survey survey, Adoption *adoption);
