/* The row of Node's own test runner. Its work in the cell is done by node.sh. */
#include "examiner/runners/javascript.h"
#include "examiner/runners/javascript_tests.h"
#include "examiner/runners/json_lines_report.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/source_tokens.h"

#include <string.h>

RUNNER_EMBED(node_script, "examiner/runners/node.sh");
RUNNER_EMBED(node_reporter, "examiner/runners/node_reporter.cjs");
RUNNER_EMBED(node_endings, "examiner/runners/node_endings.cjs");
RUNNER_EMBED(node_tap, "examiner/runners/node_tap.cjs");

static bool imports(const Buf *text, const char *module) {
    static const char *const FORMS[] = {"require(", "from ", "import("};
    SCOPED_POOL(local);
    for (size_t i = 0; i < LENGTH(FORMS); i++)
        for (const char *quote = "'\""; *quote; quote++)
            if (strstr(text->data,
                       pool_printf(local, "%s%c%s%c", FORMS[i], *quote, module, *quote)))
                return true;
    return false;
}

static bool imports_framework(const Buf *text) {
    return imports(text, "node:test") || imports(text, "tap") || imports(text, "tape");
}

/* A file may have its `test` and its assertions from a helper. */
static bool shows_tests(const Buf *text) {
    SCOPED_POOL(local);
    if (imports_framework(text) || strstr(text->data, "assert"))
        return true;
    return javascript_list_tests(local, text).count > 0;
}

/* We choose the test files ourselves. Node's own choice depends on its version, and includes
 * fixtures. */
static bool find_tests(Pool *pool, const RunnerOptions *options, Strings *paths, Error *error) {
    EACH (path, options->paths) {
        SCOPED_POOL(local);
        Buf text;
        if (!javascript_is_test_file(*path) || source_has_extension(*path, "jsx tsx"))
            continue;
        if (!runner_load(local, options, *path, &text, error))
            return false;
        const bool is_named = strstr(*path, ".test.") && source_has_extension(*path, "js cjs mjs");
        if (is_named || shows_tests(&text))
            VEC_PUSH(pool, paths, *path);
    }
    return true;
}

static bool detect(const RunnerOptions *options) {
    if (runner_mentions(options, "package.json", "node --test"))
        return true;
    EACH (path, options->paths) {
        SCOPED_POOL(local);
        Buf text;
        Error unread;
        if (!javascript_is_test_file(*path))
            continue;
        if (!runner_load(local, options, *path, &text, &unread))
            continue;
        if (imports_framework(&text))
            return true;
    }
    return false;
}

static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    Strings found = {0};
    if (options->given.count == 0) {
        if (!find_tests(pool, options, &found, error))
            return false;
    }

    javascript_add_list(pool, "found", &found, plan);
    runner_add_file(pool, &plan->tools, "node_reporter.cjs", node_reporter);
    runner_add_file(pool, &plan->tools, "node_endings.cjs", node_endings);
    runner_add_file(pool, &plan->tools, "node_tap.cjs", node_tap);
    javascript_call(pool, options, node_script, plan);
    return true;
}

static const NpmScriptSyntax NPM_SCRIPT = {
    .flag = "--test",
    .options = "--experimental-strip-types --experimental-transform-types "
               "--experimental-test-module-mocks --experimental-vm-modules --expose-gc",
    .options_with_value = "--import --require -r --loader --experimental-loader --conditions",
};

const RunnerRow NODE_ROW = {
    .program = "node",
    .command = "node --test",
    .sources = JAVASCRIPT_SOURCES,
    .detect = detect,
    .place = javascript_place,
    .call = call,
    .read = runner_read_lines,
    .ecosystem = ECOSYSTEM_NODE,
    .npm_script = &NPM_SCRIPT,
};
