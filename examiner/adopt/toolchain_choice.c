#include "examiner/adopt/toolchain_choice.h"

#include "base/interrupt.h"
#include "examiner/adopt/diagnosis.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/templates.h"
#include "examiner/adopt/toolchain_mentions.h"
#include "examiner/diagnose/missing_programs.h"
#include "examiner/diagnose/unchosen_toolchains.h"
#include "policy/project_load.h"
#include "policy/separation.h"

#include <string.h>

/* A toolchain that has just been added may start another. */
enum { MOST_ROUNDS = 4 };

static const char COMMENT[] =
    "\n# Cells never follow PATH, so the first approval has chosen these.";

typedef struct {
    const Survey *survey;
    const char *policy; /* its real path */
    RunWatcher *watcher;
    ToolchainChoice *choice;
} Chooser;

/* How the checks did with one choice. */
typedef struct {
    bool has_run;
    bool misses_dependency;
    Strings unchosen; /* further toolchains that the checks started */
} ChoiceResult;

bool choice_is_open(const Project *project) {
    SCOPED_POOL(local);
    const Node *root = NULL;
    Error unreadable;
    if (!yaml_load(local, project->policy.real, &root, &unreadable))
        return false;
    return !yaml_member(root, "sandbox");
}

/* Appends the recipe to the user's policy, in the place of any recipe that was tried before. */
static bool write_policy(const Chooser *chooser, const Recipe *recipe, Error *error) {
    Pool *pool = chooser->survey->pool;
    Edits *edits = &chooser->choice->edits;
    FileEdit *edit = NULL;
    if (!edits_undo(edits, error))
        return false;
    *edits = (Edits){0};
    if (recipe->path.count == 0)
        return true;
    if (!edits_open(pool, edits, chooser->policy, 0666, &edit, error))
        return false;

    const char *line_end = strstr(edit->before.data, "\r\n") ? "\r\n" : "\n";
    edit->after = buf_new(pool);
    buf_add(&edit->after, edit->before.data, edit->before.size);
    const char *added = pool_printf(pool, "%s%s", COMMENT, templates_recipe(pool, recipe));
    for (const char *at = added; *at; at++) {
        if (*at == '\n')
            buf_puts(&edit->after, line_end);
        else
            buf_add(&edit->after, at, 1);
    }
    return edits_write(pool, edits, error);
}

static const bool *harmless_checks(Pool *pool, const Checks *checks) {
    VEC(bool) chosen = {0};
    EACH (check, *checks)
        VEC_PUSH(pool, &chosen,
                 !check->label.hidden && !check->label.network && check->secrets.count == 0);
    return chosen.items;
}

static bool run_checks_once(const Chooser *chooser, ChoiceResult *result, Error *error) {
    SCOPED_POOL(running);
    Pool *pool = chooser->survey->pool;
    Project *project = POOL_NEW(pool, Project);
    RunEnv run_env;
    Run run;
    if (!project_open(pool, chooser->survey->control, project, error))
        return false;
    if (!separation_check_layout(project, error))
        return false;
    if (!separation_check(project, chooser->survey->tree->path, error))
        return false;
    if (!project_load(pool, project, error))
        return false;

    const RunOptions options = {.project = project,
                                .workspace = chooser->survey->tree,
                                .reference = chooser->survey->tree,
                                .chosen = harmless_checks(pool, &project->baseline.checks),
                                .at_once = 1,
                                .keeps_outputs = true,
                                .watcher = chooser->watcher};
    if (!run_env_open(running, pool, &options, NULL, &run_env, error))
        return false;
    if (!run_checks_in(pool, &options, &run_env, NULL, &run, error))
        return false;

    const StepRun *failed = setup_failure(&run.steps);
    if (failed)
        result->misses_dependency =
            diagnosis_misses_dependency(&(Tryout){.setup_words = failed->words});
    EACH (check, run.checks)
        if (check->evidence.result != RESULT_PASS)
            result->misses_dependency |= diagnosis_misses_dependency(&(Tryout){.suite = *check});
    const Strings started = unchosen_started(&run_env.stage);
    EACH (program, started)
        VEC_PUSH(pool, &result->unchosen, pool_printf(pool, "%s", *program));
    return true;
}

/* Fails only on an interrupt. If the checks cannot run, the result says so, and `verify` will later
 * report why. */
static bool try_recipe(const Chooser *chooser, const Recipe *recipe, ChoiceResult *result,
                       Error *error) {
    Error refusal;
    *result = (ChoiceResult){0};
    if (write_policy(chooser, recipe, &refusal))
        result->has_run = run_checks_once(chooser, result, &refusal);
    if (chooser->watcher)
        chooser->watcher(0, 0, NULL);
    return interrupt_check(error);
}

static bool try_user_toolchains(const Chooser *chooser, Strings wanted, Recipe *recipe,
                                ChoiceResult *result, Error *error) {
    for (int round = 0; round < MOST_ROUNDS; round++) {
        EACH (program, wanted) {
            VEC_PUSH(chooser->survey->pool, &chooser->choice->programs, *program);
            tools_add(chooser->survey, recipe, *program);
        }
        if (!try_recipe(chooser, recipe, result, error))
            return false;
        wanted = result->unchosen;
        if (wanted.count == 0)
            break;
    }
    return true;
}

static Recipe system_recipe(Pool *pool, const Strings *programs) {
    Recipe recipe = {0};
    EACH (program, *programs) {
        const char *folder = toolchain_system_folder(pool, *program);
        if (folder && !strings_has(&recipe.path, folder))
            VEC_PUSH(pool, &recipe.path, folder);
    }
    return recipe;
}

/* Leaves `best` empty if there is nothing to choose. */
static bool find_best(const Chooser *chooser, Strings named, Recipe *best, Error *error) {
    ToolchainChoice *choice = chooser->choice;
    Recipe users = {0};
    ChoiceResult with_users;
    ChoiceResult with_systems = {0};
    if (!try_user_toolchains(chooser, named, &users, &with_users, error))
        return false;
    if (choice->programs.count == 0 || !with_users.has_run)
        return true;
    const Recipe systems = system_recipe(chooser->survey->pool, &choice->programs);
    /* The system's toolchains are tried only for a missing dependency. Code that is wrong under the
     * user's toolchain must not pass because it is right under another. */
    if (with_users.misses_dependency) {
        if (!try_recipe(chooser, &systems, &with_systems, error))
            return false;
    }
    choice->are_the_systems = with_systems.has_run && !with_systems.misses_dependency;
    *best = choice->are_the_systems ? systems : users;
    return true;
}

bool choice_make(const Survey *survey, const Project *project, RunWatcher *watcher,
                 ToolchainChoice *choice, Error *error) {
    const Chooser chooser = {
        .survey = survey, .policy = project->policy.real, .watcher = watcher, .choice = choice};
    const ToolchainMentions mentions = toolchain_mentions(survey, project);
    Recipe best = {0};
    *choice = (ToolchainChoice){0};
    if (mentions.named.count == 0 && !mentions.in_workspace)
        return true;
    if (!find_best(&chooser, mentions.named, &best, error))
        return false;
    choice->folders = best.path;
    if (best.path.count == 0)
        choice->programs = (Strings){0};
    return write_policy(&chooser, &best, error);
}
