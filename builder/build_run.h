/* One run of a build, from the entry that announces it to the one that tells how it ended. */
#pragma once

#include "builder/build.h"

/* `news` is added to the brief, and `unmet` are promises. With `examines`, the checks are run on
 * what the agent leaves, as they also are where the contract asks about them. */
typedef struct {
    const char *news;
    Strings unmet;
    bool examines;
} BuildRunOptions;

/* Adds the run to `build`. */
MUST_CHECK bool build_run_run(Pool *pool, const BuildOptions *options, const BuildRunOptions *round,
                              Build *build, Error *error);
/* Where a build's own questions go. */
RpcClient build_run_desk(const BuildOptions *options);
/* Asks there; fails unless the status is 0 or 1. `words` are separated by spaces. */
MUST_CHECK bool build_run_ask(Pool *pool, const BuildOptions *options, const char *words,
                              Reply *reply, Error *error);
