/* The row of jest. Its work in the cell is done by jest.sh. */
#include "examiner/runners/javascript.h"
#include "examiner/runners/plan.h"

RUNNER_EMBED(jest_script, "examiner/runners/jest.sh");
RUNNER_EMBED(jest_reporter, "examiner/runners/jest_reporter.cjs");

static bool detect(const RunnerOptions *options) {
    return javascript_uses(options, "jest");
}

static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    runner_add_file(pool, &plan->tools, "jest_reporter.cjs", jest_reporter);
    javascript_call(pool, options, jest_script, plan);
    return true;
}

static const NpmScriptSyntax NPM_SCRIPT = {
    .programs = "jest jest.js",
    .options = "--runInBand -i --forceExit",
    .options_with_value = "--config -c --env --rootDir --testTimeout",
    .node_option = "--experimental-vm-modules",
};

const RunnerRow JEST_ROW = {
    .program = "node",
    .command = "npx jest",
    .sources = JAVASCRIPT_SOURCES,
    .detect = detect,
    .place = javascript_place,
    .call = call,
    .read = javascript_read,
    .ecosystem = ECOSYSTEM_NODE,
    .npm_script = &NPM_SCRIPT,
};
