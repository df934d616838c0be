/* Recipes for the Python that runs a suite: an active environment, a new one that pip or uv fills,
 * a copy of the workspace's own, or a Python on the user's PATH with the packages that it has. */
#include "base/path.h"
#include "examiner/adopt/dependency_copies.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/pip.h"
#include "examiner/runners/runner.h"

/* The workspace's own virtual environment, as a path below the workspace; or NULL. */
static const char *own_environment(const Survey *survey) {
    Pool *pool = survey->pool;
    const char *workspace = survey->tree->path;
    const char *active = user_variable("VIRTUAL_ENV");
    Strings names = {0};
    if (active && path_within(active, workspace) && !same(active, workspace))
        VEC_PUSH(pool, &names, path_below(path_normalize(pool, active), workspace));
    VEC_PUSH(pool, &names, ".venv");
    VEC_PUSH(pool, &names, "venv");
    VEC_PUSH(pool, &names, "env");
    EACH (name, names)
        if (path_is_plain(*name) && tools_base_python(survey, path_join(pool, workspace, *name)))
            return *name;
    return NULL;
}

static const char *base_python_of(const Survey *survey, const char *name) {
    return tools_base_python(survey, path_join(survey->pool, survey->tree->path, name));
}

static Recipe from_copy(const Survey *survey, const char *name) {
    Pool *pool = survey->pool;
    const char *copy = path_join(pool, copies_path(survey), name);
    Recipe recipe = {.source = pool_printf(pool, "a copy of the workspace's %s", name)};
    VEC_PUSH(pool, &recipe.copies, name);
    VEC_PUSH(pool, &recipe.mounts, copy);
    VEC_PUSH(pool, &recipe.path, path_join(pool, copy, "bin"));
    tools_mount(survey, &recipe, path_parent(pool, base_python_of(survey, name)));
    return recipe;
}

static Recipe as_installed(const Survey *survey, const char *folder, bool is_first) {
    Pool *pool = survey->pool;
    const char *python = user_path_as_written(pool, path_join(pool, folder, "python3"));
    Recipe recipe = {.source = pool_printf(pool, "what %s has installed", python)};
    if (is_first)
        tools_add(survey, &recipe, "python3");
    else
        tools_add_from(survey, &recipe, folder, "python3");
    /* What `pip install --user` has put there. */
    const Strings own = user_glob(pool, user_path(pool, NULL, ".local/lib"), "python3*");
    if (!file_exists(path_join(pool, folder, "../pyvenv.cfg")))
        EACH (packages, own)
            recipe_mount(survey, &recipe, *packages);
    return recipe;
}

/* The first Python on PATH may lack pytest. The user's `pytest` then belongs to another Python, so
 * those are tried too, and the system's. */
static void add_other_pythons(const Survey *survey, const char *first, Recipes *recipes) {
    Pool *pool = survey->pool;
    const Strings with_pytest = tools_folders(survey, "pytest");
    Strings folders = {0};
    Strings tried = {0};
    EACH (folder, with_pytest) {
        const char *real = NULL;
        Error unresolved;
        if (path_resolve(pool, path_join(pool, *folder, "pytest"), &real, &unresolved))
            VEC_PUSH(pool, &folders, path_parent(pool, real));
    }
    VEC_PUSH(pool, &folders, "/usr/bin");
    VEC_PUSH(pool, &tried, first ? first : "");
    EACH (folder, folders) {
        const bool is_new = !strings_has(&tried, *folder) && !same(path_name(*folder), "shims");
        const bool is_builders = path_crosses(*folder, survey->tree->path);
        if (is_new && !is_builders && file_exists(path_join(pool, *folder, "python3")))
            VEC_PUSH(pool, recipes, as_installed(survey, *folder, false));
        VEC_PUSH(pool, &tried, *folder);
    }
}

static Recipe from_new_environment(const Survey *survey, const char *own, bool uses_uv) {
    Recipe recipe = {0};
    if (own)
        tools_add_from(survey, &recipe, base_python_of(survey, own), "python3");
    else
        tools_add(survey, &recipe, "python3");
    pip_add_steps(survey, uses_uv, &recipe);
    return recipe;
}

/* pip is always proposed. uv is too if the user has it, and comes first if the project uses it. */
static void add_new_environments(const Survey *survey, const char *own, Recipes *recipes) {
    const bool has_uv = tools_folder(survey, "uv") != NULL;
    const bool prefers_uv = has_uv && survey_has(survey, "uv.lock");
    VEC_PUSH(survey->pool, recipes, from_new_environment(survey, own, prefers_uv));
    if (has_uv)
        VEC_PUSH(survey->pool, recipes, from_new_environment(survey, own, !prefers_uv));
}

static bool is_activated(Pool *pool, const char *folder) {
    const char *conda = user_variable("CONDA_PREFIX");
    const bool is_conda = conda && path_within(folder, conda);
    return is_conda || file_exists(path_join(pool, folder, "../pyvenv.cfg"));
}

void python_recipes(const Survey *survey, Recipes *recipes) {
    Pool *pool = survey->pool;
    const char *own = own_environment(survey);
    const char *first = tools_folder(survey, "python3");
    /* In a project that has no tests yet, the builder is still to declare what it needs. */
    const bool is_declared =
        pip_is_declared(survey) || !runner_detects(survey->runner, survey->tree, "");
    const bool is_chosen = first && is_activated(pool, first);

    if (is_chosen)
        VEC_PUSH(pool, recipes, as_installed(survey, first, true));
    if (is_declared)
        add_new_environments(survey, own, recipes);
    if (own)
        VEC_PUSH(pool, recipes, from_copy(survey, own));
    if (first && !is_chosen)
        VEC_PUSH(pool, recipes, as_installed(survey, first, true));
    add_other_pythons(survey, first, recipes);
    if (!is_declared)
        add_new_environments(survey, own, recipes);
}
