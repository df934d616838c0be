/* A run that is killed cannot disarm the repositories that its agent has made, and the next run
 * would take them for the user's. So while an agent runs, a note in Warrant's home lists the
 * repositories that were there before it started.
 *
 * Call killed_run_check and killed_run_note before the agent starts, and killed_run_forget once
 * everything that it made is disarmed. */
#pragma once

#include "builder/git/nested_repos.h"

/* Fails if an earlier run has left its note, and `nested_repos` has one that the note lacks. */
MUST_CHECK bool killed_run_check(const char *home, const char *workspace,
                                 const NestedRepos *nested_repos, Error *error);
MUST_CHECK bool killed_run_note(const char *home, const char *workspace,
                                const NestedRepos *nested_repos, Error *error);
void killed_run_forget(const char *home, const char *workspace);
