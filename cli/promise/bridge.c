/* Whether a promise's tests cross the bridge. They do if the suite's may, unless they then do worse
 * than in the code's own process. */
#include "cli/promise/task.h"
#include "cli/terminal.h"
#include "examiner/adopt/imports.h"
#include "examiner/pinned/name_list.h"
#include "examiner/pinned/patterns.h"
#include "examiner/reference/bridged_tests.h"
#include "policy/runner_keys.h"

#include <ctype.h>
#include <string.h>

#define IMPORT_FAILED "ModuleNotFoundError: No module named '"
#define NOT_FOUND "warrant: the tests may also need a module that was not found: "
#define BRIDGE_FAULT "the bridge: "

/* Runs the tests' check alone: across the bridge with `imports`, or shared if there are none. */
static bool run_with_imports(const Task *task, const Project *staged, const TaskTests *tests,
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

    const RunOptions options = {.project = project,
                                .workspace = task->fix ? task->fix : task->reference,
                                .reference = task->reference,
                                .chosen = &is_chosen,
                                .at_once = 1,
                                .keeps_outputs = true,
                                .watcher = terminal_watcher(false)};
    if (!run_checks(pool, &options, NULL, &run, error))
        return false;
    *result = run.checks.items[0];
    return true;
}

static void add_names_after(Pool *pool, const CheckRun *run, const char *words, Strings *names) {
    for (const char *at = strstr(run->output.data, words); at; at = strstr(at, words)) {
        at += strlen(words);
        VEC_PUSH(pool, names, pool_copy(pool, at, strcspn(at, "'\n")));
    }
}

static Strings missing_modules(Pool *pool, const CheckRun *run) {
    Strings names = {0};
    add_names_after(pool, run, IMPORT_FAILED, &names);
    add_names_after(pool, run, NOT_FOUND, &names);
    return names;
}

static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte == '_';
}

/* Whether the text names the module as `name` or as name.py. A plain word would not do: "sure" is a
 * library of assertions. */
static bool names_module(const char *text, const char *name) {
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name)) {
        const char *after = at + strlen(name);
        const bool is_word = (at == text || !is_in_word(at[-1])) && !is_in_word(*after);
        const bool is_quoted = at > text && at[-1] == '`';
        if (is_word && (is_quoted || starts_with(after, ".py")))
            return true;
    }
    return false;
}

/* Whether a test could reach the module by changing `sys.path`, though not in the check's cell. */
static bool is_among_sources(const Task *task, const Tree *tree, const char *name) {
    SCOPED_POOL(local);
    const PinnedPatterns *patterns = pinned_compile(local, &task->session->project.baseline);
    const char *paths = pool_printf(local, "*/%s.py */%s/__init__.py", name, name);
    EACH (file, tree->files)
        if (name_among(file->path, paths) && pinned_kind(patterns, file->path) == PINNED_NOT)
            return true;
    return false;
}

/* A module that the check's cell lacks is the library's if the project has it, or if the promise
 * asks the builder for it. Any other is a dependency, which may make the tests' assertions. */
static bool add_missing_modules(const Task *task, const CheckRun *bridged, const CheckRun *shared,
                                TaskTests *tests, Error *error) {
    Pool *pool = task->session->call->pool;
    const Tree *tree = task->fix ? task->fix : task->reference;
    const Strings own = imports_find(&(Survey){.pool = pool, .tree = tree, .runner = task->runner});
    const Strings missing = missing_modules(pool, bridged);
    const Strings absent = missing_modules(pool, shared);
    Strings needed = {0};
    add_names_after(pool, shared, IMPORT_FAILED, &needed);
    EACH (name, missing) {
        if (!suite_is_import(task->runner, *name) || strings_has(&tests->imports, *name))
            continue;
        const bool is_absent = strings_has(&absent, *name);
        if (strings_has(&own, *name) || (is_absent && names_module(task->text, *name))) {
            VEC_PUSH(pool, &tests->imports, *name);
        } else if (strings_has(&needed, *name)) {
            error_set(error, "the tests cannot import %s", *name);
            error_set_advice(
                error,
                "If the builder is to write it, name it in the promise, as %s.py or in "
                "backticks. If it is a dependency, add it and run `warrant pin`.",
                *name);
            return false;
        } else if (!is_absent || is_among_sources(task, tree, *name)) {
            tests->obstacle = pool_printf(pool, "their cell would lack %s", *name);
        }
    }
    return true;
}

/* Across the bridge the tests' cell has no sources, so a test that searches the sources would pass
 * on nothing. Python's runtime notices that by itself. */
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

/* Tests that cannot load until the code is written do not show whether their harness works across
 * the bridge. So the existing suite is tried in their place. */
static bool try_suite(const Task *task, TaskTests *tests, Error *error) {
    Pool *pool = task->session->call->pool;
    CheckRun run;
    if (!crossing_is_planned(task->suite, &(RunOptions){0}))
        return true;
    if (!crossing_try(pool, &task->session->project, task->suite, task->reference,
                      terminal_watcher(false), &run, error))
        return false;
    const bool has_only_failures = run.cases.passed == 0 && run.cases.failed > 0;
    if (has_only_failures && !find_fault(pool, &run))
        tests->obstacle = "the suite does not load there either";
    return true;
}

static bool choose_for_tests(Task *task, const Project *staged, TaskTests *tests, Error *error) {
    Pool *pool = task->session->call->pool;
    CheckRun bridged;
    CheckRun shared;
    if (may_list_files(tests)) {
        tests->obstacle = "they list files, and their cell would have no sources";
        return true;
    }

    EACH (name, task->suite->imports)
        VEC_PUSH(pool, &tests->imports, *name);
    if (!run_with_imports(task, staged, tests, &tests->imports, &bridged, error))
        return false;
    if (bridged.evidence.result == RESULT_PASS)
        return true;

    if (!run_with_imports(task, staged, tests, &(Strings){0}, &shared, error))
        return false;
    const size_t known = tests->imports.count;
    if (!add_missing_modules(task, &bridged, &shared, tests, error))
        return false;
    if (tests->imports.count > known &&
        !run_with_imports(task, staged, tests, &tests->imports, &bridged, error))
        return false;

    if (!tests->obstacle)
        tests->obstacle = find_obstacle(pool, &bridged, &shared);
    /* Only a hidden check tells whether its tests have loaded. */
    const bool may_be_unloaded =
        tests->is_hidden ? bridged.evidence.cause == CAUSE_BUILD : bridged.cases.passed == 0;
    if (!tests->obstacle && may_be_unloaded && !try_suite(task, tests, error))
        return false;
    if (tests->obstacle)
        tests->imports = (Strings){0};
    return true;
}

bool task_choose_bridge(Task *task, Project *staged, Error *error) {
    const Check *suite = task->suite;
    if (!suite || suite->imports.count == 0 || !suite_can_cross(task->runner))
        return true;
    for (size_t kind = 0; kind < TASK_KINDS; kind++)
        if (task->tests[kind].check && !choose_for_tests(task, staged, &task->tests[kind], error))
            return false;
    task->edits = (Edits){0};
    if (!task_write(task, error))
        return false;
    return task_stage(task, staged, error);
}
