#include "examiner/diagnose/missing_programs.h"

#include "base/buf.h"
#include "base/file.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 256 };

/* Whether `output` says that `word` was not found, in the words of Warrant, bash, env or dash. */
static bool is_reported_missing(Pool *pool, const char *output, const char *word) {
    static const struct {
        const char *before;
        const char *after;
    } MESSAGES[] = {
        {"cannot start ", ": No such file"},
        {"cannot run ", ": No such file"},
        {": ", ": No such file"},
        {": \u2018", "\u2019: No such file"},
        {": ", ": command not found"},
        {": ", ": not found"},
    };
    for (size_t i = 0; i < LENGTH(MESSAGES); i++)
        if (strstr(output,
                   pool_printf(pool, "%s%s%s", MESSAGES[i].before, word, MESSAGES[i].after)))
            return true;
    return false;
}

static const char *folder_on_host(Pool *pool, const char *program) {
    const char *path = getenv("PATH");
    if (strchr(program, '/')) {
        if (program[0] != '/' || access(program, X_OK) != 0)
            return NULL;
        return path_parent(pool, program);
    }
    const Strings folders = strings_split(pool, path ? path : "", ':');
    EACH (folder, folders)
        if (**folder == '/' && access(path_join(pool, *folder, program), X_OK) == 0)
            return path_normalize(pool, *folder);
    return NULL;
}

/* Whether a folder is too wide to propose as a mount. The root, .local and any folder that contains
 * the home hold credentials as well as programs. */
static bool is_too_wide(Pool *pool, const char *folder) {
    const char *home = getenv("HOME");
    const char *real = NULL;
    Error unresolved;
    if (same(folder, "/") || same(path_name(folder), ".local"))
        return true;
    if (!home || home[0] != '/')
        return false;
    if (!path_resolve(pool, home, &real, &unresolved))
        return false;
    return path_within(real, folder) || path_within(path_normalize(pool, home), folder);
}

/* Whether a folder looks like the prefix under which a toolchain was installed, and may be mounted.
 */
static bool is_toolchain_prefix(Pool *pool, const char *folder) {
    if (is_too_wide(pool, folder) || path_within(folder, "/usr"))
        return false;
    return file_exists(path_join(pool, folder, "lib"));
}

const char *toolchain_around(Pool *pool, const char *folder, const char *program) {
    const char *parent = path_parent(pool, folder);
    const char *real = NULL;
    Error unresolved;
    /* Never propose .cargo, which holds credentials. Rust's toolchains are in .rustup. */
    if (same(path_name(parent), ".cargo"))
        return path_join(pool, path_parent(pool, parent), ".rustup");
    if (same(path_name(folder), "shims") && !is_too_wide(pool, parent))
        return parent;

    if (!path_resolve(pool, path_join(pool, folder, path_name(program)), &real, &unresolved))
        return NULL;
    const char *real_folder = path_parent(pool, real);
    const char *prefixes[] = {parent, path_parent(pool, real_folder)};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (is_toolchain_prefix(pool, prefixes[i]))
            return prefixes[i];
    if (same(real_folder, folder) || path_within(real, "/usr"))
        return NULL;
    return is_too_wide(pool, real_folder) ? real : real_folder;
}

static const char *quote_for_policy(Pool *pool, const char *path) {
    const char *home = getenv("HOME");
    const bool is_in_home = home && home[0] == '/' && home[1] != '\0' && path_within(path, home);
    if (is_in_home)
        return pool_printf(pool, "\"~/%s\"", path_below(path, home));
    return pool_printf(pool, "\"%s\"", path);
}

static const char *policy_line(Pool *pool, const char *folder, const char *around) {
    const char *mounts = "";
    if (around && file_exists(around))
        mounts = pool_printf(pool, ", mounts: [%s]", quote_for_policy(pool, around));
    return pool_printf(pool, "sandbox: {path: [%s]%s}", quote_for_policy(pool, folder), mounts);
}

static const char *advise_mounting(Pool *pool, const char *program) {
    const char *folder = folder_on_host(pool, program);
    if (!folder)
        return NULL;
    const char *around = toolchain_around(pool, folder, program);
    const bool is_system_folder =
        same(folder, "/usr/bin") || same(folder, "/usr/local/bin") || same(folder, "/bin");
    if (!around && is_system_folder)
        return NULL;
    return pool_printf(pool, "%s is on the host, but not in the cell. Add to warrant.yaml:\n%s",
                       program, policy_line(pool, folder, around));
}

const char *toolchain_remedy(Pool *pool, const char *program) {
    const char *advice = advise_mounting(pool, program);
    if (advice)
        return advice;
    return pool_printf(pool,
                       "Install %s, or name its folder under sandbox.path in warrant.yaml. "
                       "A script that can do without it says so with `command -v %s`.",
                       program, program);
}

/* The real file that `folder` has under this name, or NULL. */
static const char *program_in(Pool *pool, const char *folder, const char *program) {
    const char *path = path_join(pool, folder, program);
    const char *real = NULL;
    Error unresolved;
    if (access(path, X_OK) != 0)
        return NULL;
    if (!path_resolve(pool, path, &real, &unresolved))
        return NULL;
    return real;
}

Strings toolchain_common(Pool *pool) {
    return strings_split(
        pool,
        "python3 python pip pip3 pytest node npm npx pnpm yarn go cargo rustc java "
        "javac mvn ruby perl php cc c++ gcc g++ clang clang++ cmake ctest",
        ' ');
}

const char *toolchain_system_folder(Pool *pool, const char *program) {
    static const char *const FOLDERS[] = {"/usr/local/bin", "/usr/bin", "/bin"};
    for (size_t i = 0; i < LENGTH(FOLDERS); i++)
        if (program_in(pool, FOLDERS[i], program))
            return FOLDERS[i];
    return NULL;
}

/* The system folder from which a cell takes the program. NULL if the policy has chosen a folder for
 * it, or if cells lack it. */
static const char *default_folder(Pool *pool, const Project *project, const char *program) {
    EACH (mount, project->mounts)
        if (mount->on_path && program_in(pool, mount->place.real, program))
            return NULL;
    return toolchain_system_folder(pool, program);
}

static bool check_program(const Project *project, const char *program, Error *error) {
    SCOPED_POOL(local);
    if (strchr(program, '/'))
        return true;
    const char *in_cell = default_folder(local, project, program);
    if (!in_cell)
        return true;
    const char *on_host = folder_on_host(local, program);
    if (!on_host)
        return true;

    const char *users_file = program_in(local, on_host, program);
    const char *cells_file = program_in(local, in_cell, program);
    if (!users_file || !cells_file || same(users_file, cells_file))
        return true;
    /* ccache passes the call on to the same compiler. */
    if (same(path_name(users_file), "ccache"))
        return true;
    /* A program in the workspace, as in an activated venv, is the builder's. No cell may mount it,
     * so there is nothing to choose. */
    if (project->workspace.named && path_crosses(on_host, project->workspace.real))
        return true;

    error_set(error, "%s is %s on your PATH, but a cell would run %s", program,
              path_join(local, on_host, program), path_join(local, in_cell, program));
    error_set_advice(
        error,
        "Choose in warrant.yaml. For yours, add `%s`; for the system's, `sandbox: {path: [%s]}`.",
        policy_line(local, on_host, toolchain_around(local, on_host, program)), in_cell);
    return false;
}

bool toolchain_is_unchosen(const Project *project, const char *program) {
    Error choice;
    return !check_program(project, program, &choice);
}

Strings toolchain_unchosen(Pool *pool, const Project *project) {
    const Strings common = toolchain_common(pool);
    Strings unchosen = {0};
    EACH (program, common)
        if (toolchain_is_unchosen(project, *program))
            VEC_PUSH(pool, &unchosen, *program);
    return unchosen;
}

bool toolchain_check(const Project *project, const Strings *programs, Error *error) {
    EACH (program, *programs)
        if (!check_program(project, *program, error))
            return false;
    return true;
}

/* Looks up only the words of the command. The builder controls the output, and could otherwise use
 * it to ask which programs the host has. */
const char *toolchain_advise(Pool *pool, const Strings *command, const char *output) {
    if (!strstr(output, "not found") && !strstr(output, "No such file"))
        return NULL;
    char *text = pool_printf(pool, "%s", strings_join(pool, command, " "));
    for (char *at = text; *at; at++)
        if (strchr("\t\n;|&()<>`'\"", *at))
            *at = ' ';
    const Strings words = strings_split(pool, text, ' ');
    for (size_t i = 0; i < words.count && i < MOST_WORDS; i++) {
        if (!is_reported_missing(pool, output, words.items[i]))
            continue;
        const char *advice = advise_mounting(pool, words.items[i]);
        if (advice)
            return advice;
    }
    return NULL;
}
