#include "examiner/diagnose/missing_programs.h"

#include "base/buf.h"
#include "base/file.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 256 };

/* As we, bash, env and dash put it. */
static bool is_said_missing(Pool *pool, const char *output, const char *word) {
    return strstr(output, pool_printf(pool, "cannot start %s: No such file", word)) ||
           strstr(output, pool_printf(pool, "cannot run %s: No such file", word)) ||
           strstr(output, pool_printf(pool, ": %s: No such file", word)) ||
           strstr(output, pool_printf(pool, ": \u2018%s\u2019: No such file", word)) ||
           strstr(output, pool_printf(pool, ": %s: command not found", word)) ||
           strstr(output, pool_printf(pool, ": %s: not found", word));
}

static const char *folder_on_host(Pool *pool, const char *program) {
    const char *path = getenv("PATH");
    if (strchr(program, '/'))
        return program[0] == '/' && access(program, X_OK) == 0 ? path_parent(pool, program) : NULL;
    const Strings folders = strings_split(pool, path ? path : "", ':');
    EACH (folder, folders)
        if (**folder == '/' && access(path_join(pool, *folder, program), X_OK) == 0)
            return path_normalize(pool, *folder);
    return NULL;
}

/* These hold credentials as well as programs. */
static bool is_too_wide(Pool *pool, const char *folder) {
    const char *home = getenv("HOME");
    const char *real = NULL;
    Error unresolved;
    return same(folder, "/") || same(path_name(folder), ".local") ||
           (home && home[0] == '/' && path_resolve(pool, home, &real, &unresolved) &&
            (path_within(real, folder) || path_within(path_normalize(pool, home), folder)));
}

/* The parent of cargo's folder holds credentials too, and is never proposed. */
const char *toolchain_around(Pool *pool, const char *folder, const char *program) {
    const char *parent = path_parent(pool, folder);
    const char *real = NULL;
    Error unresolved;
    if (same(path_name(parent), ".cargo"))
        return path_join(pool, path_parent(pool, parent), ".rustup");
    if (same(path_name(folder), "shims") && !is_too_wide(pool, parent))
        return parent;
    if (!path_resolve(pool, path_join(pool, folder, path_name(program)), &real, &unresolved))
        return NULL;
    const char *beside = path_parent(pool, real);
    const char *homes[] = {parent, path_parent(pool, beside)};
    for (size_t i = 0; i < LENGTH(homes); i++)
        if (!is_too_wide(pool, homes[i]) && !path_within(homes[i], "/usr") &&
            file_exists(path_join(pool, homes[i], "lib")))
            return homes[i];
    if (same(beside, folder) || path_within(real, "/usr"))
        return NULL;
    return is_too_wide(pool, beside) ? real : beside;
}

static const char *as_written(Pool *pool, const char *path) {
    const char *home = getenv("HOME");
    const bool is_in_home = home && home[0] == '/' && home[1] != '\0' && path_within(path, home);
    return pool_printf(pool, "\"%s%s\"", is_in_home ? "~/" : "",
                       is_in_home ? path_below(path, home) : path);
}

static const char *policy_line(Pool *pool, const char *folder, const char *around) {
    const char *mounts = "";
    if (around && file_exists(around))
        mounts = pool_printf(pool, ", mounts: [%s]", as_written(pool, around));
    return pool_printf(pool, "sandbox: {path: [%s]%s}", as_written(pool, folder), mounts);
}

static const char *advise(Pool *pool, const char *program) {
    const char *folder = folder_on_host(pool, program);
    if (!folder)
        return NULL;
    const char *around = toolchain_around(pool, folder, program);
    if (!around &&
        (same(folder, "/usr/bin") || same(folder, "/usr/local/bin") || same(folder, "/bin")))
        return NULL;
    return pool_printf(pool, "%s is on the host, but not in the cell. Add to warrant.yaml:\n%s",
                       program, policy_line(pool, folder, around));
}

const char *toolchain_remedy(Pool *pool, const char *program) {
    const char *advice = advise(pool, program);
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
    return access(path, X_OK) == 0 && path_resolve(pool, path, &real, &unresolved) ? real : NULL;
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

/* NULL if the policy has chosen the program, or if cells have none. */
static const char *default_folder(Pool *pool, const Project *project, const char *program) {
    EACH (mount, project->mounts)
        if (mount->on_path && program_in(pool, mount->place.real, program))
            return NULL;
    return toolchain_system_folder(pool, program);
}

static bool check_program(const Project *project, const char *program, Error *error) {
    SCOPED_POOL(local);
    const char *in_cell = strchr(program, '/') ? NULL : default_folder(local, project, program);
    const char *on_host = in_cell ? folder_on_host(local, program) : NULL;
    const char *users = on_host ? program_in(local, on_host, program) : NULL;
    const char *cells = users ? program_in(local, in_cell, program) : NULL;
    /* ccache passes the call on to the same compiler. */
    if (!cells || same(users, cells) || same(path_name(users), "ccache"))
        return true;
    /* Such as an activated venv: that is the builder's, and no cell may mount it. */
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

/* Only the command's own words are looked up: the output is the builder's, who could otherwise ask
 * what else the host has. */
const char *toolchain_advise(Pool *pool, const Strings *command, const char *output) {
    if (!strstr(output, "not found") && !strstr(output, "No such file"))
        return NULL;
    char *text = pool_printf(pool, "%s", strings_join(pool, command, " "));
    for (char *at = text; (at = strpbrk(at, "\t\n;|&()<>`'\"")); at++)
        *at = ' ';
    const Strings words = strings_split(pool, text, ' ');
    for (size_t i = 0; i < words.count && i < MOST_WORDS; i++) {
        const char *advice =
            is_said_missing(pool, output, words.items[i]) ? advise(pool, words.items[i]) : NULL;
        if (advice)
            return advice;
    }
    return NULL;
}
