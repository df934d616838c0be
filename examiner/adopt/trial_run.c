#include "examiner/adopt/trial_run.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "examiner/adopt/dependency_copies.h"
#include "examiner/adopt/diagnosis.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/templates.h"
#include "examiner/diagnose/missing_programs.h"
#include "examiner/diagnose/unchosen_toolchains.h"
#include "examiner/reference/bridged_tests.h"
#include "examiner/source/source.h"
#include "policy/project_load.h"
#include "policy/separation.h"

enum { MOST_REPAIRS = 4 };

typedef struct {
    const Adoption *adoption;
    const char *policy;
    RunWatcher *watcher;
} TrialContext;

bool tryout_ran_suite(const Tryout *tryout) {
    return !tryout->refusal && !tryout->setup_words;
}

bool tryout_has_passed(const Tryout *tryout) {
    return tryout_ran_suite(tryout) && tryout->suite.evidence.result == RESULT_PASS;
}

bool tryout_will_pass(const Tryout *tryout) {
    const TestReport *cases = &tryout->suite.cases;
    return tryout_has_passed(tryout) || (cases->are_sole_fault && cases->passed > 0);
}

static bool write_policy(const TrialContext *trial, const Recipe *recipe, Error *error) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    buf_printf(&text, "%s%s", trial->policy, templates_recipe(local, recipe));
    const char *path = path_join(local, trial->adoption->survey.control, POLICY_FILE);
    return file_save(path, &text, 0666, DRAFT_REPLACE, error);
}

static bool open_project(const Survey *survey, Project *project, const Tree **tree, Error *error) {
    Pool *pool = survey->pool;
    if (!project_open(pool, survey->control, project, error))
        return false;
    if (!separation_check_layout(project, error))
        return false;
    if (!separation_check(project, project->workspace.real, error))
        return false;
    if (!project_load(pool, project, error))
        return false;
    return source_list(pool, project, (Source){.workspace = project->workspace.real}, tree, error);
}

static bool run_suite(const TrialContext *trial, Tryout *tryout, Error *error) {
    SCOPED_POOL(running);
    Pool *pool = trial->adoption->survey.pool;
    Project *project = POOL_NEW(pool, Project);
    const bool chosen = true;
    RunOptions options = {.project = project,
                          .chosen = &chosen,
                          .at_once = 1,
                          .keeps_outputs = true,
                          .watcher = trial->watcher};
    RunEnv run_env;
    Run run;
    if (!open_project(&trial->adoption->survey, project, &options.workspace, error))
        return false;
    if (project->baseline.checks.count != 1)
        return FAIL(error, "the folders of checks hold more than init has written");
    if (!run_env_open(running, pool, &options, NULL, &run_env, error))
        return false;
    if (!run_checks_in(pool, &options, &run_env, NULL, &run, error))
        return false;

    const Strings started = unchosen_started(&run_env.stage);
    EACH (program, started)
        VEC_PUSH(pool, &tryout->unchosen, pool_printf(pool, "%s", *program));
    const StepRun *failed = setup_failure(&run.steps);
    if (failed) {
        tryout->setup_words = failed->words;
        tryout->failed_step = run.steps.count - 1;
    }
    tryout->suite = run.checks.items[0];
    tryout->left_out = options.workspace->left_out;
    return true;
}

/* If nothing can run, as on a machine without a sandbox, that is no error here. The reason becomes
 * the tryout's `refusal`. */
static bool try_recipe(const TrialContext *trial, const Recipe *recipe, Tryout *tryout,
                       Error *error) {
    Pool *pool = trial->adoption->survey.pool;
    Error refusal = {0};
    *tryout = (Tryout){.recipe = *recipe};
    if (!write_policy(trial, recipe, error))
        return false;
    if (!run_suite(trial, tryout, &refusal))
        tryout->refusal = pool_printf(pool, "%s\n%s", refusal.text, refusal.advice);
    if (trial->watcher)
        trial->watcher(0, 0, NULL);
    return interrupt_check(error);
}

/* Only a run shows which toolchains a Makefile or a test starts. */
static bool add_toolchains(const Survey *survey, const Tryout *tryout, Recipe *recipe) {
    const size_t before = recipe->path.count;
    const Strings common = toolchain_common(survey->pool);
    EACH (program, common) {
        const bool is_missed =
            !tryout_has_passed(tryout) && diagnosis_misses_program(tryout, *program);
        if (is_missed || strings_has(&tryout->unchosen, *program))
            tools_add(survey, recipe, *program);
    }
    return recipe->path.count > before;
}

/* Changes the recipe for another try: adds a missing toolchain, or else drops an optional step that
 * failed and the steps after it. False if there is nothing to change. */
static bool repair_recipe(const Survey *survey, const Tryout *tryout, Recipe *recipe) {
    if (tryout->refusal)
        return false;
    if (add_toolchains(survey, tryout, recipe))
        return true;
    if (!tryout->setup_words || !recipe->steps.items[tryout->failed_step].is_optional)
        return false;
    recipe->steps.count = tryout->failed_step;
    return true;
}

static bool try_with_repairs(const TrialContext *trial, Recipe recipe, Tryout *tryout,
                             Error *error) {
    const Survey *survey = &trial->adoption->survey;
    Error uncopied = {0};
    if (recipe.copies.count > 0 && !copies_make(survey, &recipe.copies, &uncopied)) {
        *tryout =
            (Tryout){.recipe = recipe, .refusal = pool_printf(survey->pool, "%s", uncopied.text)};
        return true;
    }
    for (int repairs = 0;; repairs++) {
        if (!try_recipe(trial, &recipe, tryout, error))
            return false;
        if (repairs == MOST_REPAIRS)
            return true;
        if (!repair_recipe(survey, tryout, &recipe))
            return true;
    }
}

/* Whether the search can stop at this recipe. The suite need not pass: another recipe would not fix
 * tests that fail for reasons of their own. */
static bool recipe_works(const Adoption *adoption, const Tryout *tryout) {
    if (!tryout_ran_suite(tryout))
        return false;
    if (tryout_has_passed(tryout))
        return true;
    if (diagnosis_misses_dependency(tryout))
        return false;
    return adoption->is_empty || adoption->command || tryout->suite.cases.passed > 0;
}

/* Higher is better. A setup step that fails would make every check an error, so nearly anything is
 * better than that. */
static size_t score(const Adoption *adoption, const Tryout *tryout) {
    if (tryout->setup_words || (tryout->refusal && tryout->recipe.copies.count > 0))
        return 0;
    if (tryout->refusal)
        return 1;
    return 2 + recipe_works(adoption, tryout) + 2 * tryout->suite.cases.passed;
}

/* Tries the suite across the bridge. If it cannot be run there, the first `verify` will say why. */
static bool try_bridge(const TrialContext *trial, Tryouts *tryouts, Error *error) {
    const Survey *survey = &trial->adoption->survey;
    const Tryout *chosen = &tryouts->all.items[tryouts->chosen];
    if (trial->adoption->imports.count == 0 || chosen->suite.cases.passed == 0)
        return true;
    Project *project = POOL_NEW(survey->pool, Project);
    CheckRun *run = POOL_NEW(survey->pool, CheckRun);
    const Tree *tree = NULL;
    Error refusal = {0};
    if (open_project(survey, project, &tree, &refusal)) {
        const Check *suite = project->baseline.checks.items;
        if (crossing_try(survey->pool, project, suite, tree, trial->watcher, run, &refusal))
            tryouts->bridged = run;
    }
    if (trial->watcher)
        trial->watcher(0, 0, NULL);
    return interrupt_check(error);
}

static bool try_recipes(const TrialContext *trial, bool may_copy, Tryouts *tryouts, Error *error) {
    const Adoption *adoption = trial->adoption;
    EACH (recipe, adoption->recipes) {
        if (recipe->copies.count > 0 && !may_copy)
            continue;
        Tryout tryout;
        if (!try_with_repairs(trial, *recipe, &tryout, error))
            return false;

        VEC_PUSH(adoption->survey.pool, &tryouts->all, tryout);
        if (score(adoption, &tryout) > score(adoption, &tryouts->all.items[tryouts->chosen]))
            tryouts->chosen = tryouts->all.count - 1;
        if (recipe_works(adoption, &tryout))
            break;
    }
    return true;
}

bool tryouts_run(const Adoption *adoption, const char *policy, RunWatcher *watcher,
                 Tryouts *tryouts, Error *error) {
    const Survey *survey = &adoption->survey;
    const TrialContext trial = {.adoption = adoption, .policy = policy, .watcher = watcher};
    /* A folder of that name which is there already is not ours to fill or to remove. */
    const bool may_copy = !file_exists(path_join(survey->pool, survey->control, COPIES_FOLDER));
    *tryouts = (Tryouts){0};

    if (!try_recipes(&trial, may_copy, tryouts, error)) {
        if (may_copy)
            copies_remove(survey);
        return false;
    }

    const Recipe *best = &tryouts->all.items[tryouts->chosen].recipe;
    if (may_copy && best->copies.count == 0)
        copies_remove(survey);
    if (!write_policy(&trial, best, error))
        return false;
    return try_bridge(&trial, tryouts, error);
}
