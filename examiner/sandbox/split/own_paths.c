#include "examiner/sandbox/split/own_paths.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/shell_syntax.h"
#include "examiner/sandbox/split/syscall_watch.h"
#include "examiner/sandbox/split/test_commands.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

/* Whether the path is in a folder that the check's cell does not share. The top of such a folder
 * counts only for CELL_CHECK, because the workspace's cell has a /tmp and a home of its own. */
static bool is_in_own_folder(const char *path) {
    static const char *const FOLDERS[] = {CELL_CHECK, CELL_HOME,  CELL_REPORT,
                                          "/tmp",     "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < LENGTH(FOLDERS); i++)
        if (path_within(path, FOLDERS[i]))
            return !same(path, FOLDERS[i]) || same(path, CELL_CHECK);
    return false;
}

static bool stat_in_cell(int root, const char *path, struct stat *status) {
    return syscall_watch_stat(root, path, 0, status);
}

/* Whether `word` names a file of the check's that the program would not get. `here` is the path
 * that the word means to the check, and `there` the path that it means to the program. */
static bool is_mistaken(const CallCheck *calls, const char *word, const char *here,
                        const char *there) {
    struct stat ours;
    struct stat theirs;
    if (!is_in_own_folder(here) || !stat_in_cell(calls->check_root, here, &ours))
        return false;
    const bool is_there = stat_in_cell(calls->workspace_root, there, &theirs);
    /* The policy may mount a folder under /tmp, or link one from the home of both cells. */
    if (is_there && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
        return false;
    if (*word == '/' && path_within(here, CELL_CHECK))
        return true;

    /* An empty file is where the output goes, as in `warrant-run cat log >log`. */
    if (!S_ISDIR(ours.st_mode))
        return S_ISREG(ours.st_mode) && ours.st_size > 0;

    /* A folder outside CELL_CHECK is meant for the program to write in. */
    if (!path_within(here, CELL_CHECK))
        return false;

    /* A bare name that the workspace lacks may be a subcommand. */
    return is_there || strchr(word, '/');
}

static bool check_word(const CallCheck *calls, const char *folder, const char *word, Error *error) {
    SCOPED_POOL(local);
    if (strlen(word) >= PATH_MAX || strspn(word, "./") == strlen(word))
        return true;
    const bool is_common = path_within(folder, CELL_WORKSPACE) || path_within(folder, CELL_SHARED);
    const char *here = path_normalize(local, path_join(local, folder, word));
    const char *there = path_join(local, is_common ? folder : CELL_WORKSPACE, word);
    if (!is_mistaken(calls, word, here, there))
        return true;
    return FAIL(error,
                "the check gave \"%.200s\" to a program in the workspace's cell. That names a file "
                "of the check's, which the program cannot see: it would get the builder's file of "
                "that name, or none.\n"
                "Hand input over on standard input or in $WARRANT_SHARED. Name a file of the "
                "builder's as $WARRANT_WORKSPACE/NAME. To run a test that loads the code, write "
                "\"isolation: shared\".",
                word);
}

/* Checks the word, and also the value of --option=PATH and of NAME=PATH, and the file of pytest's
 * FILE::TEST. */
static bool check_argument(const CallCheck *calls, const char *folder, const char *word,
                           Error *error) {
    SCOPED_POOL(local);
    const char *value = strchr(word, '=');
    const char *selector = strstr(word, "::");
    if (value && !check_word(calls, folder, value + 1, error))
        return false;
    if (selector)
        word = pool_copy(local, word, (size_t)(selector - word));
    return check_word(calls, folder, word, error);
}

static bool check_command(const CallCheck *calls, const char *folder, const Strings *words,
                          Error *error) {
    EACH (word, *words) {
        const bool is_looked_up_in_path = word == words->items && !strchr(*word, '/');
        if (!is_looked_up_in_path && !check_argument(calls, folder, *word, error))
            return false;
    }
    return true;
}

/* The first file below `folder`, in the check's cell, that the runner takes for a test; or NULL.
 * No link is followed, so the longest path bounds the depth. */
static const char *find_own_test(Pool *pool, int root, // NOLINT(misc-no-recursion)
                                 const char *folder, const TestRun *run) {
    SCOPED_FD int fd = syscall_watch_open(root, folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (fd < 0)
        return NULL;
    DIR *listing = fdopendir(fd);
    if (!listing)
        return NULL;
    (void)fd_take(&fd); /* the listing owns it now */

    const char *found = NULL;
    while (!found) {
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        if (*entry->d_name == '.')
            continue;
        const char *path = path_join(pool, folder, entry->d_name);
        if (entry->d_type != DT_DIR && test_run_takes(run, path))
            found = path;
        else if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
            found = find_own_test(pool, root, path, run);
    }
    (void)closedir(listing);
    return found;
}

/* The file that a name such as tests.test_api.Case.test_one stands for, below `folder`; or NULL. */
static const char *find_module(Pool *pool, int root, const char *folder, const char *name) {
    const Strings parts = strings_split(pool, name, '.');
    const char *path = folder;
    if (strchr(name, '/'))
        return NULL;
    EACH (part, parts) {
        path = path_join(pool, path, *part);
        const char *file = pool_printf(pool, "%s.py", path);
        struct stat status;
        if (stat_in_cell(root, file, &status))
            return file;
        if (!stat_in_cell(root, path, &status))
            break;
    }
    return NULL;
}

/* Whether an argument shows that the builder's tests are meant. A file of settings or a folder of
 * sources may be an argument too, and shows nothing. */
static bool names_builders_tests(const CallCheck *calls, const TestRun *run, const char *word) {
    SCOPED_POOL(local);
    const int root = calls->workspace_root;
    const char *selector = strstr(word, "::");
    struct stat status;
    if (selector)
        word = pool_copy(local, word, (size_t)(selector - word));
    if (path_within(word, CELL_WORKSPACE) || starts_with(word, "$WARRANT_WORKSPACE"))
        return true;
    if (stat_in_cell(root, path_join(local, CELL_WORKSPACE, word), &status)) {
        if (!S_ISDIR(status.st_mode))
            return test_run_takes(run, word);
        return strstr(word, "test") || strstr(word, "spec") || same(word, "t");
    }
    const char *module = find_module(local, root, CELL_WORKSPACE, word);
    return module && test_run_takes(run, module);
}

/* The check's own test that the runner would have run, had it started where it was called. */
static const char *find_meant_test(Pool *pool, const CallCheck *calls, const char *folder,
                                   const TestRun *run) {
    EACH (word, run->arguments) {
        const char *module = find_module(pool, calls->check_root, folder, *word);
        if (module && test_run_takes(run, module))
            return module;
    }
    EACH (word, run->arguments)
        if (names_builders_tests(calls, run, *word))
            return NULL;
    return find_own_test(pool, calls->check_root, folder, run);
}

/* A test runner finds its tests by itself, so it can go wrong though no argument names a file. */
static bool check_test_run(const CallCheck *calls, const char *folder, const Strings *command,
                           Error *error) {
    SCOPED_POOL(local);
    const Strings words = shell_unwrap(local, command, &(Strings){0});
    TestRun run;
    if (calls->has_sent_code || !is_in_own_folder(folder))
        return true;
    if (!test_run_of(&words, &run))
        return true;

    /* The builder's recipe may fetch the check's tests from the shared folder. */
    if (run.runs_a_recipe && calls->with_code.count > 0)
        return true;
    const char *test = find_meant_test(local, calls, folder, &run);
    if (!test)
        return true;
    return FAIL(
        error,
        "the check started %.200s in the workspace's cell, where it would run the builder's "
        "tests and not the check's %.200s.\n"
        "To run the check's tests, write \"isolation: shared\" and leave out warrant-run. "
        "To run the builder's, first `cd \"$WARRANT_WORKSPACE\"`.",
        run.name, path_name(test));
}

static bool check_script(const CallCheck *calls, const char *folder, const char *text,
                         Error *error) {
    SCOPED_POOL(local);
    const ShellScript script = shell_parse(local, text);
    bool has_moved = false;
    EACH (command, script.commands) {
        /* After a `cd`, the script has said where a test runner is to look. */
        if (command->words.count > 0 && same(command->words.items[0], "cd"))
            has_moved = true;
        if (!check_command(calls, folder, &command->words, error))
            return false;
        if (!has_moved && !check_test_run(calls, folder, &command->words, error))
            return false;
        EACH (input, command->inputs)
            if (!check_word(calls, folder, *input, error))
                return false;
    }
    return true;
}

bool own_paths_refuse(const CallCheck *calls, const StandinCall *call, Error *error) {
    SCOPED_POOL(local);
    const Strings words = shell_unwrap(local, &call->words, &(Strings){0});
    const char *script = shell_inline_script(&words);
    if (script && !check_script(calls, call->folder, script, error))
        return false;
    if (!check_command(calls, call->folder, &call->words, error))
        return false;
    return check_test_run(calls, call->folder, &call->words, error);
}
