#include "examiner/adopt/host_tools.h"

#include "base/path.h"
#include "examiner/adopt/user_settings.h"
#include "examiner/diagnose/missing_programs.h"

#include <string.h>
#include <unistd.h>

static bool has_program(Pool *pool, const char *folder, const char *program) {
    return access(path_join(pool, folder, program), X_OK) == 0;
}

Strings tools_folders(const Survey *survey, const char *program) {
    Pool *pool = survey->pool;
    const char *path = user_variable("PATH");
    const Strings all = strings_split(pool, path ? path : "", ':');
    Strings folders = {0};
    EACH (folder, all) {
        const bool is_users = **folder == '/' && !path_crosses(*folder, survey->tree->path);
        if (is_users && has_program(pool, *folder, program))
            VEC_PUSH(pool, &folders, path_normalize(pool, *folder));
    }
    return folders;
}

static const char *first_word(Pool *pool, const char *text) {
    return pool_copy(pool, text, strcspn(text, ": \t\r\n"));
}

static const char *pyenv_version(const Survey *survey, const char *root) {
    const char *chosen = user_variable("PYENV_VERSION");
    if (!chosen)
        chosen = survey_text(survey, ".python-version");
    if (*chosen == '\0')
        chosen = settings_text(survey->pool, path_join(survey->pool, root, "version"));
    return first_word(survey->pool, chosen);
}

/* Resolves pyenv's shims to one version, once. In a cell, shims would let the builder's
 * .python-version choose the Python, and would need every version to be mounted. */
static const char *behind_shims(const Survey *survey, const char *folder, const char *program) {
    Pool *pool = survey->pool;
    const char *root = path_parent(pool, folder);
    if (!same(path_name(folder), "shims") || !has_program(pool, root, "libexec/pyenv"))
        return folder;
    const char *version = pyenv_version(survey, root);
    /* The builder may have written the version, so it must not lead out of pyenv's folder. */
    if (*version == '\0' || *version == '.' || strpbrk(version, "/*?[\\"))
        return folder;
    const char *exact = pool_printf(pool, "%s/versions/%s/bin", root, version);
    return has_program(pool, exact, program) ? exact : folder;
}

const char *tools_folder(const Survey *survey, const char *program) {
    const Strings folders = tools_folders(survey, program);
    if (folders.count == 0)
        return NULL;
    return behind_shims(survey, folders.items[0], program);
}

const char *tools_base_python(const Survey *survey, const char *environment) {
    Pool *pool = survey->pool;
    const Settings settings = settings_read(pool, path_join(pool, environment, "pyvenv.cfg"));
    const char *home = settings_get(&settings, "", "home");
    if (!home || *home != '/' || path_crosses(home, survey->tree->path))
        return NULL;
    /* The builder may have written the file, so the folder must really be a Python's. */
    home = path_normalize(pool, home);
    const Strings libraries = user_glob(pool, path_parent(pool, home), "lib*/python3*/os.py");
    if (libraries.count == 0 || !same(path_name(home), "bin"))
        return NULL;
    return home;
}

void tools_mount(const Survey *survey, Recipe *recipe, const char *top) {
    /* These may hold credentials. Beside the settings files, Conda keeps the addresses that it has
     * fetched from, an environment's variables, and other environments. */
    static const char *const SETTINGS[] = {"pip.conf", "etc/npmrc",     ".condarc",
                                           "condarc",  "pkgs/urls.txt", "conda-meta/state",
                                           "envs"};
    Pool *pool = survey->pool;
    Strings withheld = {0};
    /* All of the user's programs keep their data in ~/.local, so only the parts that a toolchain
     * needs are mounted. */
    if (same(path_name(top), ".local")) {
        recipe_mount(survey, recipe, path_join(pool, top, "bin"));
        recipe_mount(survey, recipe, path_join(pool, top, "lib"));
        recipe_mount(survey, recipe, path_join(pool, top, "include"));
        return;
    }

    for (size_t i = 0; i < LENGTH(SETTINGS); i++)
        if (access(path_join(pool, top, SETTINGS[i]), F_OK) == 0)
            VEC_PUSH(pool, &withheld, pool_copy(pool, SETTINGS[i], strcspn(SETTINGS[i], "/")));
    if (withheld.count == 0) {
        recipe_mount(survey, recipe, top);
        return;
    }
    const Strings parts = user_glob(pool, top, "*");
    EACH (part, parts)
        if (!strings_has(&withheld, path_name(*part)))
            recipe_mount(survey, recipe, *part);
}

static void add_rustup(const Survey *survey, Recipe *recipe) {
    const char *home = user_path(survey->pool, "RUSTUP_HOME", ".rustup");
    recipe_mount(survey, recipe, home);
    if (user_variable("RUSTUP_HOME"))
        recipe_set(survey->pool, &recipe->env, "RUSTUP_HOME", home);
    const char *toolchain = user_variable("RUSTUP_TOOLCHAIN");
    if (toolchain)
        recipe_set(survey->pool, &recipe->env, "RUSTUP_TOOLCHAIN", toolchain);
}

static const char *real_program(Pool *pool, const char *folder, const char *program) {
    const char *real = "";
    Error unresolved;
    if (!path_resolve(pool, path_join(pool, folder, program), &real, &unresolved))
        return "";
    return real;
}

static void mount_installation(const Survey *survey, Recipe *recipe, const char *folder,
                               const char *program) {
    Pool *pool = survey->pool;
    const bool is_rust = same(program, "cargo") || same(program, "rustc");
    if (is_rust && has_program(pool, folder, "rustup")) {
        add_rustup(survey, recipe);
        return;
    }
    const char *around = toolchain_around(pool, folder, program);
    if (around)
        tools_mount(survey, recipe, around);
    const char *base = tools_base_python(survey, path_parent(pool, folder));
    if (base)
        tools_mount(survey, recipe, path_parent(pool, base));
}

void tools_add_from(const Survey *survey, Recipe *recipe, const char *folder, const char *program) {
    if (!strings_has(&recipe->path, folder))
        VEC_PUSH(survey->pool, &recipe->path, folder);
    if (!same(folder, "/bin"))
        mount_installation(survey, recipe, folder, program);
}

void tools_add(const Survey *survey, Recipe *recipe, const char *program) {
    Pool *pool = survey->pool;
    const char *folder = tools_folder(survey, program);
    if (!folder)
        return;
    const char *system = toolchain_system_folder(pool, program);
    const char *real = real_program(pool, folder, program);
    if (system && same(path_name(real), "ccache"))
        return;
    /* A virtual environment's Python is a link to the system's, but has packages of its own. */
    const bool is_environment = file_exists(path_join(pool, folder, "../pyvenv.cfg"));
    if (system && !is_environment && same(real, real_program(pool, system, program)))
        mount_installation(survey, recipe, system, program);
    else
        tools_add_from(survey, recipe, folder, program);
}
