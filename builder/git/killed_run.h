/* A run that is killed cannot disarm the repositories that its agent has made, and the next run
 * would take them for the user's. So those that are the user's are noted in Warrant's home for as
 * long as an agent runs. */
#pragma once

#include "builder/git/nested_repos.h"

/* Fails if an earlier run has left its note, and `plants` has any that the note lacks. */
MUST_CHECK bool killed_run_check(const char *home, const char *workspace,
                                 const NestedRepos *nested_repos, Error *error);
MUST_CHECK bool killed_run_note(const char *home, const char *workspace,
                                const NestedRepos *nested_repos, Error *error);
/* Once all that the agent made is disarmed. */
void killed_run_forget(const char *home, const char *workspace);
