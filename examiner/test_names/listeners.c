#include "examiner/test_names/listeners.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/runners/plan.h"
#include "examiner/sandbox/paths.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

RUNNER_EMBED(names_python_hook, "examiner/test_names/python_hook.py");
RUNNER_EMBED(names_python, "examiner/test_names/python.py");
RUNNER_EMBED(names_node, "examiner/test_names/node.cjs");
RUNNER_EMBED(names_log_script, "examiner/test_names/log.sh");
RUNNER_EMBED(names_program_script, "examiner/test_names/program.sh");
RUNNER_EMBED(names_go_script, "examiner/test_names/go_test.sh");
RUNNER_EMBED(names_cargo_script, "examiner/test_names/cargo_test.sh");
RUNNER_EMBED(names_link_script, "examiner/test_names/link.sh");
RUNNER_EMBED(names_test_main, "examiner/test_names/test_main.c.in");
RUNNER_EMBED(names_tripwire_script, "examiner/test_names/tripwire.sh");
RUNNER_EMBED(names_c_assert, "examiner/runners/c_assert.sh");
RUNNER_EMBED(names_cargo_assert, "examiner/runners/cargo_assert.sh");
RUNNER_EMBED(names_ctest_script, "examiner/runners/ctest.sh");
RUNNER_EMBED(names_ctest_module, "examiner/runners/ctest.cmake");
RUNNER_EMBED(names_ctest_exit, "examiner/runners/ctest_exit.c.in");
RUNNER_EMBED(names_logged_script, "examiner/runners/logged.sh");
RUNNER_EMBED(names_maven_script, "examiner/runners/maven.sh");

static const struct {
    const char *path;
    const char *text;
} TOOLS[] = {{"python.py", names_python},
             {"node.cjs", names_node},
             {"log.sh", names_log_script},
             {"go_test.sh", names_go_script},
             {"cargo_test.sh", names_cargo_script},
             {"link.sh", names_link_script},
             {"test_main.c.in", names_test_main},
             {"tripwire.sh", names_tripwire_script},
             {"rows/c_assert.sh", names_c_assert},
             {"rows/cargo_assert.sh", names_cargo_assert},
             {"rows/ctest.sh", names_ctest_script},
             {"rows/ctest.cmake", names_ctest_module},
             {"rows/ctest_exit.c.in", names_ctest_exit},
             {"rows/logged.sh", names_logged_script},
             {"rows/maven.sh", names_maven_script}};

/* The programs that get a script of their name first on PATH. ld.bfd is among them because Free
 * Pascal looks for it in the folder in which it has found ld. */
static const char *const PROGRAMS[] = {"node", "go", "cargo", "ctest", "mvn", "as", "ld", "ld.bfd"};

/* Python's listener is appended to pprint.py, a small module that both pytest and unittest import
 * early. An environment variable would not do, because `PYTHONPATH=.` and tox replace variables.
 * This pattern finds the module in a Python's own folder, and in folders that hold many Pythons. */
static const char PYTHON_MODULES[] =
    "{,*/,versions/*/,envs/*/,installs/python/*/}{lib,lib64}/python3.{[89],[1-9][0-9]*}/pprint.py";

bool listeners_are_used(const Stage *stage, const Check *check) {
    const PlanSettings *settings = &stage->plan.settings;
    if (settings->is_first_edition || settings->is_bare || check->isolation != ISOLATION_SHARED)
        return false;
    if (check->runner != RUNNER_NONE)
        return false;
    /* Listeners make a cell slower to start, so a check that has nowhere to get tests from goes
     * without. */
    return check->in_workspace || check->label.hidden || check->report != CASES_NONE ||
           check_has_files(check);
}

static bool write_text(Unpacker *folder, const char *path, const char *text, Error *error) {
    SCOPED_POOL(local);
    Buf bytes = buf_new(local);
    buf_puts(&bytes, text);
    return unpack_file(folder, path, FILE_EXECUTABLE, &bytes, error);
}

/* A script for a program that is absent would mislead `command -v`. */
static bool is_installed(const Stage *stage, const char *program) {
    SCOPED_POOL(local);
    Strings folders = strings_split(local, "/usr/local/bin:/usr/bin:/bin", ':');
    EACH (folder, stage->plan.path)
        VEC_PUSH(local, &folders, *folder);
    EACH (folder, folders)
        if (access(path_join(local, *folder, program), X_OK) == 0)
            return true;
    return false;
}

static bool write_tools(const Stage *stage, Unpacker *folder, Error *error) {
    SCOPED_POOL(local);
    for (size_t i = 0; i < LENGTH(TOOLS); i++)
        if (!write_text(folder, TOOLS[i].path, TOOLS[i].text, error))
            return false;
    for (size_t i = 0; i < LENGTH(PROGRAMS); i++) {
        const char *path = path_join(local, "bin", PROGRAMS[i]);
        if (!is_installed(stage, PROGRAMS[i]))
            continue;
        if (!write_text(folder, path, names_program_script, error))
            return false;
    }
    return true;
}

static Strings find_python_modules(Pool *pool, const char *top) {
    const char *pattern = pool_printf(pool, "%s/%s", runner_literal(pool, top), PYTHON_MODULES);
    Strings paths = {0};
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        return paths;
    for (size_t i = 0; i < found.gl_pathc; i++)
        VEC_PUSH(pool, &paths, pool_printf(pool, "%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

/* A path with a link in it may lead elsewhere in a cell, and a private one is not there. */
static bool is_same_in_cells(const Stage *stage, const char *path) {
    SCOPED_POOL(local);
    const char *real = NULL;
    Error unresolved;
    if (!path_resolve(local, path, &real, &unresolved))
        return false;
    if (!same(real, path))
        return false;
    EACH (hidden, stage->plan.private_paths)
        if (path_within(path, *hidden))
            return false;
    return true;
}

/* Mounts a copy of pprint.py that ends in our hook over that of each Python in `mount`. `mount` is
 * passed by value because the list that it comes from grows here. */
static bool hook_pythons(Stage *stage, Unpacker *folder, const char *path, SandboxMount mount,
                         Error *error) {
    SCOPED_POOL(local);
    Pool *pool = stage->pool;
    const Strings modules = find_python_modules(local, mount.source);
    EACH (module, modules) {
        const char *copy = pool_printf(local, "covers/%zu", stage->plan.mounts.count);
        Error unread;
        Buf text;
        if (!is_same_in_cells(stage, *module))
            continue;
        if (!file_read(local, *module, MIB, &text, &unread))
            continue;
        buf_printf(&text, "\n\n%s", names_python_hook);
        if (!unpack_file(folder, copy, FILE_PLAIN, &text, error))
            return false;
        const char *target = path_join(pool, mount.target, path_below(*module, mount.source));
        VEC_PUSH(pool, &stage->plan.mounts,
                 (SandboxMount){path_join(pool, path, copy), target, ""});
    }
    return true;
}

static bool is_needed(const Stage *stage) {
    EACH (check, stage->project->baseline.checks)
        if (listeners_are_used(stage, check))
            return true;
    return false;
}

bool listeners_add(Stage *stage, Error *error) {
    SCOPED_POOL(local);
    const char *path = pool_printf(stage->pool, "%s" SANDBOX_LISTENERS, stage->plan.folder);
    const size_t earlier_mounts = stage->plan.mounts.count;
    Unpacker *folder = NULL;
    if (!is_needed(stage))
        return true;

    if (!unpack_start(local, path, stage->owner, 0755, &folder, error))
        return FAIL_OPENLY(error);
    if (!write_tools(stage, folder, error))
        return FAIL_OPENLY(error);

    if (!hook_pythons(stage, folder, path, (SandboxMount){"/usr", "/usr", ""}, error))
        return FAIL_OPENLY(error);
    for (size_t i = 0; i < earlier_mounts; i++)
        if (!hook_pythons(stage, folder, path, stage->plan.mounts.items[i], error))
            return FAIL_OPENLY(error);
    VEC_PUSH(stage->pool, &stage->plan.mounts, (SandboxMount){path, CELL_LISTENERS, ""});
    return true;
}

void listeners_add_to_job(Pool *pool, Job *job) {
    job->settings.has_listeners = true;
    VEC_PUSH(pool, &job->env, "PATH=" CELL_LISTENERS "/bin:$PATH");
}
