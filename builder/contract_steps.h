/* The steps that a contract adds to each run of a build, in the order in which they are taken.
 *
 * The program of the extra "contracts" supplies them, and runs the whole of a build whose policy
 * has a contract. A judge records each violation that it finds, and fails only if it cannot. */
#pragma once

#include "builder/build_types.h"

typedef struct ContractSteps {
    /* Before the agent starts. */
    uint64_t (*seconds_left)(const BuildOptions *options, const Spending *used);
    MountPlanner *plan_mounts;
    /* Sets `base` if this run is to be compared with the workspace as it is now. */
    bool (*choose_base)(const BuildOptions *options, const GuardScan *scan, Base *base,
                        Error *error);
    bool (*judge_input)(const BuildOptions *options, bool *may_start, Error *error);

    /* While it runs, for each origin that the proxy refuses. */
    bool (*judge_refusal)(const BuildOptions *options, const char *origin, Error *error);

    /* After it has ended. `build` has counted the run, and gets its `spent_budget`. */
    bool (*judge_spending)(const BuildOptions *options, const AgentRun *run, Build *build,
                           Error *error);
    /* `results` are those of `verify --json`, or NULL. */
    bool (*judge_output)(const BuildOptions *options, const AgentRun *run, const json_t *results,
                         Error *error);
} ContractSteps;
