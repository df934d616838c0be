/* Choosing toolchains for a policy that says nothing of the sandbox, as init does for its own.
 *
 * The checks get those that are first on the user's PATH, unless only the system's have the
 * packages that they need. To find out, setup is run, and the visible checks that use no network
 * and no secret. Nothing enters the ledger. */
#pragma once

#include "examiner/adopt/setup_recipe.h"
#include "examiner/run/run.h"
#include "policy/edit/file_edits.h"

typedef struct {
    Strings programs; /* empty if there was nothing to choose */
    Strings folders;  /* that sandbox.path now has */
    bool are_the_systems;
    Edits edits; /* of the policy, to be undone if it is not approved */
} ToolchainChoice;

/* Whether the policy has no key `sandbox`. */
bool choice_is_open(const Project *project);
/* Leaves the policy as it is if no choice is needed, or if the checks cannot be tried; `verify`
 * then says what to add. After a choice the project must be opened again. */
MUST_CHECK bool choice_make(const Survey *survey, const Project *project, RunWatcher *watcher,
                            ToolchainChoice *choice, Error *error);
