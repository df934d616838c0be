/* Whether a promise's tests cross the bridge. They do if the suite's may, unless they then do worse
 * than in the code's own process. */
#include "cli/promise/task.h"
#include "cli/terminal.h"
#include "examiner/adopt/imports.h"
#include "examiner/pinned/names.h"
#include "policy/suite.h"

#include <string.h>

/* Each module that is added to the imports costs a run. */
enum { MOST_ADDED = 4 };

#define NO_MODULE "No module named '"
#define BRIDGE_FAULT "the bridge: "

/* Without imports the check is shared. */
static bool run_with(const Task *task, const Project *staged, const TaskTests *tests,
                     const Strings *imports, CheckRun *result, Error *error) {
    Pool *pool = task->session->call->pool;
    Project *project = POOL_NEW(pool, Project);
    Check check = *checks_find(&staged->baseline.checks, tests->check);
    const bool is_chosen = true;
    Run run;
    check.imports = *imports;
    check.isolation = imports->count > 0 ? ISOLATION_SPLIT : ISOLATION_SHARED;
    *project = *staged;
    project->baseline.checks = (Checks){0};
    VEC_PUSH(pool, &project->baseline.checks, check);
    const RunOrder order = {.project = project,
                            .workspace = task->fix ? task->fix : task->reference,
                            .reference = task->reference,
                            .chosen = &is_chosen,
                            .at_once = 1,
                            .keeps_outputs = true,
                            .watcher = terminal_watcher(false)};
    if (!run_checks(pool, &order, NULL, &run, error))
        return false;
    *result = run.checks.items[0];
    return true;
}

/* A module that the check's cell lacks is the library's if the project has it, or if the builder is
 * to write it. Any other is a dependency, which may make the tests' assertions. */
static bool add_missing_module(const Task *task, const CheckRun *bridged, const CheckRun *shared,
                               Strings *imports) {
    Pool *pool = task->session->call->pool;
    const Tree *tree = task->fix ? task->fix : task->reference;
    const Strings own = imports_find(&(Survey){.pool = pool, .tree = tree, .runner = task->runner});
    for (const char *at = bridged->output.data; (at = strstr(at, NO_MODULE));) {
        at += strlen(NO_MODULE);
        const char *name = pool_copy(pool, at, strcspn(at, ".'\n"));
        const bool is_unwritten =
            strstr(shared->output.data, pool_printf(pool, NO_MODULE "%s'", name));
        if (!is_unwritten && !strings_has(&own, name))
            continue;
        if (suite_is_import(task->runner, name) && !strings_has(imports, name)) {
            VEC_PUSH(pool, imports, name);
            return true;
        }
    }
    return false;
}

/* Their cell has no sources, so a search of those would pass on nothing. Python's runtime notices
 * that by itself. */
static bool may_list_files(const TaskTests *tests) {
    static const char *const SIGNS[] = {"readdir", "opendir", "glob(", "globSync",
                                        "glob\"",  "glob'",   "globby"};
    EACH (file, tests->files)
        for (size_t i = 0; i < LENGTH(SIGNS); i++)
            if (name_among(file->path, "*js *ts *.jsx *.tsx") && strstr(file->text.data, SIGNS[i]))
                return true;
    return false;
}

/* What the bridge has said of the first test that it failed, or NULL. */
static const char *find_fault(Pool *pool, const CheckRun *run) {
    EACH (failure, run->cases.failures) {
        const char *fault = strstr(failure->message, BRIDGE_FAULT);
        if (fault) {
            fault += strlen(BRIDGE_FAULT);
            return pool_printf(pool, "%s: %.*s", failure->name, (int)strcspn(fault, "\n"), fault);
        }
    }
    return NULL;
}

static const char *find_obstacle(Pool *pool, const CheckRun *bridged, const CheckRun *shared) {
    const char *fault = find_fault(pool, bridged);
    if (bridged->evidence.result == RESULT_PASS)
        return NULL;
    if (fault)
        return fault;
    if (bridged->cases.named.count < shared->cases.named.count)
        return "not all of them load there";
    const bool does_worse =
        shared->evidence.result == RESULT_PASS || bridged->cases.passed < shared->cases.passed;
    return does_worse ? "some fail only there" : NULL;
}

static bool choose(Task *task, const Project *staged, TaskTests *tests, Error *error) {
    Pool *pool = task->session->call->pool;
    CheckRun bridged;
    CheckRun shared;
    if (may_list_files(tests)) {
        tests->obstacle = "they list files, and their cell would have no sources";
        return true;
    }
    EACH (name, task->suite->imports)
        VEC_PUSH(pool, &tests->imports, *name);
    if (!run_with(task, staged, tests, &tests->imports, &bridged, error))
        return false;
    if (bridged.evidence.result == RESULT_PASS)
        return true;
    if (!run_with(task, staged, tests, &(Strings){0}, &shared, error))
        return false;
    for (int added = 0; added < MOST_ADDED; added++) {
        if (!add_missing_module(task, &bridged, &shared, &tests->imports))
            break;
        if (!run_with(task, staged, tests, &tests->imports, &bridged, error))
            return false;
    }
    tests->obstacle = find_obstacle(pool, &bridged, &shared);
    if (tests->obstacle)
        tests->imports = (Strings){0};
    return true;
}

bool task_choose_bridge(Task *task, Project *staged, Error *error) {
    const Check *suite = task->suite;
    if (!suite || suite->imports.count == 0 || !suite_can_cross(task->runner))
        return true;
    for (size_t kind = 0; kind < TASK_KINDS; kind++)
        if (task->tests[kind].check && !choose(task, staged, &task->tests[kind], error))
            return false;
    task->edits = (Edits){0};
    return task_write(task, error) && task_stage(task, staged, error);
}
