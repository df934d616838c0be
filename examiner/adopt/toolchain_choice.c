#include "examiner/adopt/toolchain_choice.h"

#include "base/interrupt.h"
#include "examiner/adopt/diagnosis.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/templates.h"
#include "examiner/adopt/toolchain_mentions.h"
#include "examiner/diagnose/missing_programs.h"
#include "examiner/diagnose/unchosen_toolchains.h"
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
    Strings unchosen; /* that they started besides */
} Fitness;

bool choice_is_open(const Project *project) {
    SCOPED_POOL(local);
    const Node *root = NULL;
    Error unreadable;
    return yaml_load(local, project->policy.real, &root, &unreadable) &&
           !yaml_member(root, "sandbox");
}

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
    for (const char *at = added; *at; at++)
        buf_add(&edit->after, *at == '\n' ? line_end : at, *at == '\n' ? strlen(line_end) : 1);
    return edits_write(pool, edits, error);
}

static const bool *harmless_checks(Pool *pool, const Checks *checks) {
    VEC(bool) chosen = {0};
    EACH (check, *checks)
        VEC_PUSH(pool, &chosen,
                 !check->label.hidden && !check->label.network && check->secrets.count == 0);
    return chosen.items;
}

static bool run_checks_once(const Chooser *chooser, Fitness *fitness, Error *error) {
    SCOPED_POOL(running);
    Pool *pool = chooser->survey->pool;
    Project *project = POOL_NEW(pool, Project);
    RunEnv run_env;
    Run run;
    if (!project_open(pool, chooser->survey->control, project, error) ||
        !separation_check_layout(project, error) ||
        !separation_check(project, chooser->survey->tree->path, error) ||
        !project_load(pool, project, error))
        return false;
    const RunOptions options = {.project = project,
                                .workspace = chooser->survey->tree,
                                .reference = chooser->survey->tree,
                                .chosen = harmless_checks(pool, &project->baseline.checks),
                                .at_once = 1,
                                .keeps_outputs = true,
                                .watcher = chooser->watcher};
    if (!run_env_open(running, pool, &options, NULL, &run_env, error) ||
        !run_on_run_env(pool, &options, &run_env, NULL, &run, error))
        return false;
    const StepRun *failed = setup_failure(&run.steps);
    if (failed)
        fitness->misses_dependency =
            diagnosis_misses_dependency(&(Tryout){.setup_words = failed->words});
    EACH (check, run.checks)
        if (check->evidence.result != RESULT_PASS)
            fitness->misses_dependency |= diagnosis_misses_dependency(&(Tryout){.suite = *check});
    const Strings started = unchosen_started(&run_env.stage);
    EACH (program, started)
        VEC_PUSH(pool, &fitness->unchosen, pool_printf(pool, "%s", *program));
    return true;
}

/* What keeps the checks from running is for `verify` to say. */
static bool try_recipe(const Chooser *chooser, const Recipe *recipe, Fitness *fitness,
                       Error *error) {
    Error refusal;
    *fitness = (Fitness){0};
    fitness->has_run =
        write_policy(chooser, recipe, &refusal) && run_checks_once(chooser, fitness, &refusal);
    if (chooser->watcher)
        chooser->watcher(0, 0, NULL);
    return interrupt_check(error);
}

static bool try_the_users(const Chooser *chooser, Strings wanted, Recipe *recipe, Fitness *fitness,
                          Error *error) {
    for (int round = 0; round < MOST_ROUNDS; round++) {
        EACH (program, wanted) {
            VEC_PUSH(chooser->survey->pool, &chooser->choice->programs, *program);
            tools_add(chooser->survey, recipe, *program);
        }
        if (!try_recipe(chooser, recipe, fitness, error))
            return false;
        wanted = fitness->unchosen;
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
    Fitness with_users;
    Fitness with_systems = {0};
    if (!try_the_users(chooser, named, &users, &with_users, error))
        return false;
    if (choice->programs.count == 0 || !with_users.has_run)
        return true;
    const Recipe systems = system_recipe(chooser->survey->pool, &choice->programs);
    /* Code that is wrong under the user's toolchain must not pass for being right under another. */
    if (with_users.misses_dependency && !try_recipe(chooser, &systems, &with_systems, error))
        return false;
    choice->are_the_systems = with_systems.has_run && !with_systems.misses_dependency;
    *best = choice->are_the_systems ? systems : users;
    return true;
}

bool choice_make(const Survey *survey, const Project *project, RunWatcher *watcher,
                 ToolchainChoice *choice, Error *error) {
    const Chooser chooser = {survey, project->policy.real, watcher, choice};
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
