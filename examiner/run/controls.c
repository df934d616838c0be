#include "examiner/run/controls.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/reference/known_failures.h"
#include "examiner/source/source.h"

#include <string.h>

/* Empties every file of the workspace. An executable keeps the single line "#!/bin/sh", which a
 * shell, Python and Node all run as a program that succeeds. The script's arguments are programs
 * that the checks name: they may not have been written yet, so they are created first. */
static const char HOLLOWING[] =
    "set -e; find . ! -type l ! -perm -u+w -exec chmod u+w {} +\n"
    "for named; do [ -e \"$named\" ] || install -D /dev/null \"$named\" || :; done\n"
    "find . -type f -exec sh -c 'for file; do\n"
    "    if [ -x \"$file\" ]; then echo \"#!/bin/sh\"; fi >\"$file\" || exit; done' sh {} +";

enum { HOLLOWING_SECONDS = 600 };

/* Adds each path that follows $WARRANT_WORKSPACE in the check's command, as "./PATH". */
static void add_named_programs(Pool *pool, const Check *check, Strings *words) {
    static const char VARIABLE[] = "WARRANT_WORKSPACE";
    static const char PLAIN[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-/";
    const char *text = strings_join(pool, &check->command, " ");
    for (const char *at = strstr(text, VARIABLE); at; at = strstr(at, VARIABLE)) {
        at += strlen(VARIABLE);
        at += strspn(at, "}\"");
        if (*at != '/')
            continue;
        const char *path = pool_printf(pool, ".%.*s", (int)strspn(at, PLAIN), at);
        if (path_is_plain(path + 2) && !strings_has(words, path))
            VEC_PUSH(pool, words, path);
    }
}

static Step hollowing_step(Pool *pool, const Checks *checks) {
    Step step = {.command = strings_split(pool, "/bin/sh -c SCRIPT sh", ' '),
                 .timeout = HOLLOWING_SECONDS};
    step.command.items[2] = HOLLOWING;
    EACH (check, *checks)
        add_named_programs(pool, check, &step.command);
    return step;
}

/* Runs the checks on `tree`, after these setup steps. A check that got no cell has shown nothing,
 * so that is an error. */
static bool run_on_tree(Pool *pool, RunOptions options, const Tree *tree, const Steps *setup,
                        Run *run, Error *error) {
    Project *project = POOL_NEW(pool, Project);
    *project = *options.project;
    project->baseline.policy.sandbox.setup = *setup;
    project->is_control = true;
    options.project = project;
    options.workspace = tree;
    if (!run_checks(pool, &options, NULL, run, error))
        return false;
    EACH (check, run->checks)
        if (check->evidence.cause == CAUSE_SANDBOX)
            return FAIL(error, "%s got no cell: %s", check->check->label.id, check->words);
    return true;
}

/* Hollowing is the last step of setup, since the programs to empty may be ones that setup builds.
 */
static bool run_hollow(Pool *pool, const RunOptions *options, const Tree *model, Run *run,
                       Error *error) {
    const Baseline *baseline = &options->project->baseline;
    Steps steps = {0};
    EACH (step, baseline->policy.sandbox.setup)
        VEC_PUSH(pool, &steps, *step);
    VEC_PUSH(pool, &steps, hollowing_step(pool, &baseline->checks));
    const Steps only_hollowing = {
        .items = &steps.items[steps.count - 1], .count = 1, .capacity = 1};
    Project *project = POOL_NEW(pool, Project);
    *project = *options->project;
    /* Call every file generated, or setup would fail for having changed the snapshot's files. */
    project->baseline.policy.sandbox.generated = strings_split(pool, "*", ' ');
    RunOptions hollow = *options;
    hollow.project = project;

    if (!run_on_tree(pool, hollow, model, &steps, run, error))
        return false;
    if (!setup_failure(&run->steps))
        return true;

    /* Setup fails on the model, so hollow the model's own files without it. */
    if (!run_on_tree(pool, hollow, model, &only_hollowing, run, error))
        return false;
    const StepRun *failed = setup_failure(&run->steps);
    if (failed)
        return FAIL(error, "cannot make a hollow workspace: %s", failed->words);
    return true;
}

static bool some_check_fails_for(const Run *run, const char *promise) {
    EACH (check, run->checks)
        if (strings_has(&check->check->label.covers, promise) &&
            result_stands(check->evidence.result, check->evidence.cause))
            return true;
    return false;
}

static void judge_control(Pool *pool, const Control *control, const Run *run, const bool *pending,
                          ControlResults *results) {
    const StepRun *failed = setup_failure(&run->steps);
    if (failed) {
        VEC_PUSH(pool, &results->flaws,
                 (Flaw){.kind = FLAW_CANNOT_START, .control = control, .words = failed->words});
        return;
    }

    EACH (promise, control->breaks)
        if (!some_check_fails_for(run, *promise))
            VEC_PUSH(pool, &results->flaws,
                     (Flaw){.kind = FLAW_MISSES_BROKEN, .control = control, .promise = *promise});
    const bool is_good_control = control->breaks.count == 0;
    if (!is_good_control)
        return;

    for (size_t i = 0; i < run->checks.count; i++) {
        const CheckRun *check = &run->checks.items[i];
        if (!pending[i] && check->evidence.result != RESULT_PASS)
            VEC_PUSH(pool, &results->flaws,
                     (Flaw){.kind = FLAW_FAILS_GOOD,
                            .check = check->check,
                            .control = control,
                            .words = check->words});
    }
}

static bool list_control(Pool *pool, const Project *project, size_t index, const Tree **tree,
                         Error *error) {
    const Control *control = &project->baseline.policy.controls.items[index];
    const Place *where = &project->controls.items[index];
    const bool is_broken_control = control->breaks.count > 0;
    const bool builder_can_write =
        project->workspace.real && path_crosses(where->named, project->workspace.real);
    if (is_broken_control && builder_can_write)
        return FAIL(error, "%s lies in the workspace, where the builder can write",
                    control->workspace);

    if (!source_list(pool, project, (Source){.workspace = where->real}, tree, error))
        return false;
    if ((*tree)->files.count == 0)
        return FAIL(error, "%s is empty", control->workspace);
    return true;
}

/* Excuses the tests that already fail on the reference. Such a test would make a good control fail,
 * and would seem to catch every broken one. */
static bool excuse_failing_tests(Pool *pool, const Tree *reference, RunOptions *options,
                                 Error *error) {
    const Baseline *baseline = &options->project->baseline;
    bool *chosen = pool_alloc(pool, baseline->checks.count, sizeof(bool));
    bool has_suite = false;
    RunOptions suites = *options;
    Run run;
    suites.chosen = chosen;
    suites.expectations = known_failures_for_all(pool, &baseline->checks);
    for (size_t i = 0; i < baseline->checks.count; i++) {
        chosen[i] = suites.expectations[i] != NULL;
        has_suite |= chosen[i];
    }
    if (!reference || !has_suite)
        return true;

    if (!run_on_tree(pool, suites, reference, &baseline->policy.sandbox.setup, &run, error))
        return false;
    options->expectations = known_failures_from(pool, &baseline->checks, &run);
    return true;
}

/* Finds the checks that pass on both an empty workspace and a hollow copy of `model`, which may be
 * NULL. */
static bool find_vacuous_checks(Pool *pool, const RunOptions *options, const Tree *model,
                                ControlResults *results, Error *error) {
    const char *folder = NULL;
    Tree *empty = NULL;
    if (!temp_folder_make(pool, options->project->cache.real, &folder, error))
        return false;
    if (!tree_list(pool, folder, NULL, &empty, error))
        return false;
    if (!run_on_tree(pool, *options, empty, &(Steps){0}, &results->empty, error))
        return false;
    if (!run_hollow(pool, options, model ? model : empty, &results->hollow, error))
        return false;

    for (size_t i = 0; i < results->empty.checks.count; i++) {
        const CheckRun *on_empty = &results->empty.checks.items[i];
        const CheckRun *on_hollow = &results->hollow.checks.items[i];
        const bool passes_on_both =
            on_empty->evidence.result == RESULT_PASS && on_hollow->evidence.result == RESULT_PASS;
        if (passes_on_both && !on_empty->check->passes_on_empty)
            VEC_PUSH(pool, &results->flaws, (Flaw){.kind = FLAW_VACUOUS, .check = on_empty->check});
    }
    return true;
}

bool controls_run(Pool *pool, const RunOptions *options, const bool *pending, const Tree *reference,
                  ControlResults *results, Error *error) {
    const Project *project = options->project;
    const Controls *controls = &project->baseline.policy.controls;
    const Tree **trees = pool_alloc(pool, controls->count, sizeof(const Tree *));
    const Tree *model = options->workspace;
    *results = (ControlResults){0};

    /* Backwards, so that the first good control ends up as the model. */
    for (size_t left = controls->count; left > 0; left--) {
        const size_t i = left - 1;
        const Control *control = &controls->items[i];
        if (!list_control(pool, project, i, &trees[i], error))
            return FAIL_WITHIN(error, "%s:%zu: a control", project->baseline.policy.file,
                               control->source->line);
        if (control->breaks.count == 0)
            model = trees[i];
    }
    if (!find_vacuous_checks(pool, options, model, results, error))
        return false;

    RunOptions known = *options;
    if (!excuse_failing_tests(pool, reference, &known, error))
        return false;
    for (size_t i = 0; i < controls->count; i++) {
        Run run;
        if (!run_on_tree(pool, known, trees[i], &project->baseline.policy.sandbox.setup, &run,
                         error))
            return false;
        VEC_PUSH(pool, &results->known, run);
        judge_control(pool, &controls->items[i], &run, pending, results);
    }
    return true;
}

static json_t *outcomes_json(const Run *run) {
    json_t *outcomes = json_build("{}");
    EACH (check, run->checks)
        json_put(outcomes, check->check->label.id,
                 json_string(RESULT_NAMES[check->evidence.result]));
    return outcomes;
}

json_t *control_results_json(const Controls *controls, const ControlResults *results) {
    static const char *const CODES[] = {[FLAW_VACUOUS] = "vacuous",
                                        [FLAW_FAILS_GOOD] = "fails_good",
                                        [FLAW_MISSES_BROKEN] = "misses_broken",
                                        [FLAW_CANNOT_START] = "setup_failed"};
    json_t *known = json_build("[]");
    json_t *flaws = json_build("[]");
    for (size_t i = 0; i < controls->count; i++)
        json_push(known, json_build("{ss so ss so}", "workspace", controls->items[i].workspace,
                                    "breaks", json_strings(&controls->items[i].breaks), "snapshot",
                                    results->known.items[i].snapshot.digest.text, "results",
                                    outcomes_json(&results->known.items[i])));
    EACH (flaw, results->flaws)
        json_push(flaws, json_build("{ss ss? ss? ss?}", "code", CODES[flaw->kind], "check",
                                    flaw->check ? flaw->check->label.id : NULL, "workspace",
                                    flaw->control ? flaw->control->workspace : NULL, "promise",
                                    flaw->promise));
    return json_build("{so so so so}", "empty", outcomes_json(&results->empty), "hollow",
                      outcomes_json(&results->hollow), "known", known, "flaws", flaws);
}
