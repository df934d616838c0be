#include "examiner/runners/python.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/runners/plan.h"

#include <fnmatch.h>
#include <string.h>

RUNNER_EMBED(python_shared_module, "examiner/runners/warrant_python.py");
RUNNER_EMBED(python_bridged_module, "examiner/runners/warrant_bridged.py");

/* Python starts without PYTHONPATH, so that nothing in the workspace is loaded before the runner.
 */
#define START                                                                                      \
    "export WARRANT_PYTHONPATH=${PYTHONPATH-} WARRANT_SCRATCH=$scratch\n"                          \
    "unset PYTHONPATH\n"                                                                           \
    "start() { exec python3 -B \"$tools/$1\" \"${@:2}\"; }\n"
/* Text must have one hash on both sides of the bridge, as it has within one process. */
#define SAME_HASHES "export PYTHONHASHSEED=${PYTHONHASHSEED:-$RANDOM}\n"
#define ACTIVATE "if [ -n \"${VIRTUAL_ENV-}\" ]; then PATH=$VIRTUAL_ENV/bin:$PATH; fi\n"

static bool is_named(const char *path, const char *pattern) {
    return fnmatch(pattern, path_name(path), 0) == 0;
}

bool python_is_test_file(const char *path) {
    return is_named(path, "test*.py") || is_named(path, "*_test.py");
}

/* A file that is not named as a test is a helper, unless the check brings nothing else. */
static bool is_to_run(const RunnerFiles *files, const char *path) {
    if (python_is_test_file(path))
        return true;
    EACH (file, *files)
        if (python_is_test_file(file->path))
            return false;
    return is_named(path, "*.py") && !is_named(path, "conftest.py") && !is_named(path, "_*");
}

/* The folder of the project's tests. The usual names come first, so that new tests elsewhere do not
 * change the answer. */
static const char *tests_folder(Pool *pool, const RunnerOptions *options) {
    static const char *const USUAL[] = {"tests/", "test/", "testing/", ""};
    SCOPED_POOL(local);
    for (size_t i = 0; i < LENGTH(USUAL); i++) {
        Strings below = {0};
        EACH (path, options->paths) {
            if (!starts_with(*path, USUAL[i]) || !python_is_test_file(*path))
                continue;
            if (*USUAL[i] && !strchr(*path + strlen(USUAL[i]), '/'))
                return USUAL[i];
            VEC_PUSH(local, &below, *path);
        }
        if (below.count > 0)
            return runner_commonest_folder(pool, &below, "");
    }
    return "";
}

static bool would_replace_helper(const RunnerOptions *options, const char *folder) {
    SCOPED_POOL(local);
    EACH (file, options->given) {
        const bool is_taken = runner_has(options, pool_printf(local, "%s%s", folder, file->path));
        if (is_taken && !python_is_test_file(file->path))
            return true;
    }
    return false;
}

/* The folder under which all given files are placed. If any test comes without a folder, the other
 * files move with it, so that it still finds its data. */
static const char *choose_folder(Pool *pool, RunnerOptions *options, RunnerFiles *placed) {
    bool has_bare_test = false;
    EACH (file, options->given)
        has_bare_test |= !strchr(file->path, '/') && is_to_run(&options->given, file->path);
    if (!has_bare_test)
        return "";
    const char *folder = tests_folder(pool, options);
    if (!would_replace_helper(options, folder))
        return folder;

    /* The project's own tests may need that helper, so the files get a new subfolder. */
    const char *own = pool_printf(pool, "%s%s/", folder, runner_fresh_name(pool, options));
    if (runner_has(options, pool_printf(pool, "%s__init__.py", folder)))
        runner_add_file(pool, placed, pool_printf(pool, "%s__init__.py", own), "");
    return own;
}

void python_place(Pool *pool, RunnerOptions *options, bool is_pytest, RunnerPlan *plan) {
    const char *folder = choose_folder(pool, options, &plan->suite.files);
    EACH (file, options->given) {
        RunnerFile placed = *file;
        placed.path = pool_printf(pool, "%s%s", folder, file->path);
        VEC_PUSH(pool, &plan->suite.files, placed);
        if (is_to_run(&options->given, file->path))
            python_list(pool, &placed, is_pytest, &plan->listed);
    }
}

static void add_list_tool(Pool *pool, RunnerPlan *plan, const char *name, const Strings *lines) {
    runner_add_file(pool, &plan->tools, name, strings_join(pool, lines, "\n"));
}

/* Python would take a cached file in the place of a test's source, if it had the same time. */
static void remove_caches(Pool *pool, const RunnerOptions *options, RunnerPlan *plan) {
    Strings *removed = &plan->suite.removed;
    EACH (path, options->paths) {
        if (!is_named(*path, "*.pyc") || !strstr(*path, "__pycache__/"))
            continue;
        const char *folder = runner_folder_of(pool, *path);
        if (removed->count == 0 || !same(removed->items[removed->count - 1], folder))
            VEC_PUSH(pool, removed, folder);
    }
}

const char *python_prepare(Pool *pool, RunnerOptions *options, RunnerPlan *plan) {
    Strings files = {0};
    Strings brought = {0};
    Strings dropped = {0};
    EACH (file, plan->suite.files) {
        VEC_PUSH(pool, &brought, file->path);
        if (is_to_run(&plan->suite.files, file->path))
            VEC_PUSH(pool, &files, file->path);
    }
    add_list_tool(pool, plan, "brought", &brought);
    EACH (test, plan->dropped)
        VEC_PUSH(pool, &dropped, test->reported);
    if (options->given.count > 0)
        add_list_tool(pool, plan, "files", &files);
    add_list_tool(pool, plan, "dropped", &dropped);

    VEC_PUSH(pool, &plan->tripwires, runner_fresh_name(pool, options));
    add_list_tool(pool, plan, "name", &plan->tripwires);
    runner_add_file(pool, &plan->tools, "warrant_python.py", python_shared_module);
    runner_add_file(pool, &plan->tools, "warrant_bridged.py", python_bridged_module);
    remove_caches(pool, options, plan);
    if (options->imports.count > 0)
        return START ACTIVATE SAME_HASHES;
    return START ACTIVATE;
}
