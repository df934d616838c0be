/* The row of vitest. Its work in the cell is done by vitest.sh. */
#include "examiner/runners/javascript.h"
#include "examiner/runners/plan.h"

RUNNER_EMBED(vitest_script, "examiner/runners/vitest.sh");
RUNNER_EMBED(vitest_reporter, "examiner/runners/vitest_reporter.mjs");

static bool detect(const RunnerOptions *options) {
    return javascript_uses(options, "vitest");
}

static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    runner_add_file(pool, &plan->tools, "vitest_reporter.mjs", vitest_reporter);
    javascript_call(pool, options, vitest_script, plan);
    return true;
}

static const NpmScriptSyntax NPM_SCRIPT = {
    .programs = "vitest vitest.mjs",
    .options = "--typecheck --globals --dom",
    .options_with_value = "--config -c --dir --environment --project",
};

const RunnerRow VITEST_ROW = {
    .program = "node",
    .command = "npx vitest run",
    .sources = JAVASCRIPT_SOURCES,
    .detect = detect,
    .place = javascript_place,
    .call = call,
    .read = javascript_read,
    .ecosystem = ECOSYSTEM_NODE,
    .npm_script = &NPM_SCRIPT,
};
