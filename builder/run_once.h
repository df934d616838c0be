/* One run of a build, from the entry that announces it to the one that tells how it ended. */
#pragma once

#include "builder/build_types.h"

typedef struct {
    const char *news; /* is added to the brief */
    Strings unmet;    /* the promises that the last run left unmet */
    bool examines;    /* all checks are to be run on what the agent leaves */
} RunBriefing;

/* Adds the run to `build`, even if it fails. */
MUST_CHECK bool build_run_once(Pool *pool, const BuildOptions *options, const RunBriefing *briefing,
                               Build *build, Error *error);
/* Whether the agent never got to its work, so that there is nothing to examine or to judge. */
bool build_is_false_start(const AgentRun *run);
/* Runs a command of warrant's as the builder, and fails unless its status is 0 or 1. `words` are
 * separated by spaces. */
MUST_CHECK bool build_ask(Pool *pool, const BuildOptions *options, const char *words, Reply *reply,
                          Error *error);
