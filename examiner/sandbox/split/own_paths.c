/* The arguments of a call that name files which only the check's cell has. */
#include "examiner/sandbox/split/call_check.h"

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

static bool is_in_own_folder(const char *path) {
    static const char *const FOLDERS[] = {CELL_CHECK, CELL_HOME,  CELL_REPORT,
                                          "/tmp",     "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < LENGTH(FOLDERS); i++)
        if (path_within(path, FOLDERS[i]))
            return !same(path, FOLDERS[i]) || same(path, CELL_CHECK);
    return false;
}

static bool look(int root, const char *path, struct stat *status) {
    SCOPED_FD int fd = watch_open(root, path, O_PATH);
    return fd >= 0 && fstat(fd, status) == 0;
}

/* `here` is what the word means to the check, and `there` what it means to the program. */
static bool is_mistaken(const Handover *handover, const char *word, const char *here,
                        const char *there) {
    struct stat ours;
    struct stat theirs;
    if (!is_in_own_folder(here) || !look(handover->check_root, here, &ours))
        return false;
    const bool is_there = look(handover->workspace_root, there, &theirs);
    /* The policy may mount a folder under /tmp, or link one from the home of both cells. */
    if (is_there && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
        return false;
    if (*word == '/' && path_within(here, CELL_CHECK))
        return true;
    /* An empty file is where the output goes, as in `warrant-run cat log >log`. */
    if (!S_ISDIR(ours.st_mode))
        return S_ISREG(ours.st_mode) && ours.st_size > 0;
    /* A folder elsewhere is for the program to write in; a bare name may be a subcommand. */
    if (!path_within(here, CELL_CHECK))
        return false;
    return is_there || strchr(word, '/');
}

static bool check_word(const Handover *handover, const char *folder, const char *word,
                       Error *error) {
    SCOPED_POOL(local);
    if (strlen(word) >= PATH_MAX || strspn(word, "./") == strlen(word))
        return true;
    const bool is_common = path_within(folder, CELL_WORKSPACE) || path_within(folder, CELL_SHARED);
    const char *here = path_normalize(local, path_join(local, folder, word));
    const char *there = path_join(local, is_common ? folder : CELL_WORKSPACE, word);
    if (!is_mistaken(handover, word, here, there))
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

/* Also the value of --option=PATH and of NAME=PATH, and the file of pytest's FILE::TEST. */
static bool check_argument(const Handover *handover, const char *folder, const char *word,
                           Error *error) {
    SCOPED_POOL(local);
    const char *value = strchr(word, '=');
    const char *selector = strstr(word, "::");
    if (value && !check_word(handover, folder, value + 1, error))
        return false;
    if (selector)
        word = pool_copy(local, word, (size_t)(selector - word));
    return check_word(handover, folder, word, error);
}

static bool check_command(const Handover *handover, const char *folder, const Strings *words,
                          Error *error) {
    EACH (word, *words) {
        const bool is_looked_up_in_path = word == words->items && !strchr(*word, '/');
        if (!is_looked_up_in_path && !check_argument(handover, folder, *word, error))
            return false;
    }
    return true;
}

/* The first file below `folder`, in the check's cell, that the runner takes for a test; or NULL.
 * No link is followed, so the longest path bounds the depth. */
static const char *find_own_test(Pool *pool, int root, // NOLINT(misc-no-recursion)
                                 const char *folder, const TestRun *run) {
    SCOPED_FD int fd = watch_open(root, folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    const char *found = NULL;
    if (!listing)
        return NULL;
    (void)fd_take(&fd);
    for (const struct dirent *entry = NULL; !found && (entry = readdir(listing));) {
        const char *path = path_join(pool, folder, entry->d_name);
        if (*entry->d_name == '.')
            continue;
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
        if (look(root, file, &status))
            return file;
        if (!look(root, path, &status))
            break;
    }
    return NULL;
}

/* Settings and folders of sources are arguments too, and do not say which tests are meant. */
static bool names_builders_tests(const Handover *handover, const TestRun *run, const char *word) {
    SCOPED_POOL(local);
    const int root = handover->workspace_root;
    const char *selector = strstr(word, "::");
    struct stat status;
    if (selector)
        word = pool_copy(local, word, (size_t)(selector - word));
    if (path_within(word, CELL_WORKSPACE) || starts_with(word, "$WARRANT_WORKSPACE"))
        return true;
    if (look(root, path_join(local, CELL_WORKSPACE, word), &status)) {
        const bool is_named_so = strstr(word, "test") || strstr(word, "spec") || same(word, "t");
        return S_ISDIR(status.st_mode) ? is_named_so : test_run_takes(run, word);
    }
    const char *module = find_module(local, root, CELL_WORKSPACE, word);
    return module && test_run_takes(run, module);
}

/* The check's own test that the runner would have run, had it started where it was called. */
static const char *find_meant_test(Pool *pool, const Handover *handover, const char *folder,
                                   const TestRun *run) {
    EACH (word, run->arguments) {
        const char *module = find_module(pool, handover->check_root, folder, *word);
        if (module && test_run_takes(run, module))
            return module;
    }
    EACH (word, run->arguments)
        if (names_builders_tests(handover, run, *word))
            return NULL;
    return find_own_test(pool, handover->check_root, folder, run);
}

/* A runner finds its tests unasked, so no argument need name them. */
static bool check_test_run(const Handover *handover, const char *folder, const Strings *command,
                           Error *error) {
    SCOPED_POOL(local);
    const Strings words = shell_unwrap(local, command, &(Strings){0});
    TestRun run;
    if (handover->has_sent_code || !is_in_own_folder(folder) || !test_run_of(&words, &run))
        return true;
    /* The builder's recipe may fetch them from the shared folder. */
    if (run.runs_a_recipe && handover->with_code.count > 0)
        return true;
    const char *test = find_meant_test(local, handover, folder, &run);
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

static bool check_script(const Handover *handover, const char *folder, const char *text,
                         Error *error) {
    SCOPED_POOL(local);
    const ShellScript script = shell_parse(local, text);
    bool has_moved = false;
    EACH (command, script.commands) {
        has_moved |= command->words.count > 0 && same(command->words.items[0], "cd");
        if (!check_command(handover, folder, &command->words, error))
            return false;
        if (!has_moved && !check_test_run(handover, folder, &command->words, error))
            return false;
        EACH (input, command->inputs)
            if (!check_word(handover, folder, *input, error))
                return false;
    }
    return true;
}

bool handover_check_paths(const Handover *handover, const HandoverCall *call, Error *error) {
    SCOPED_POOL(local);
    const Strings words = shell_unwrap(local, &call->words, &(Strings){0});
    const char *script = shell_inline_script(&words);
    if (script && !check_script(handover, call->folder, script, error))
        return false;
    if (!check_command(handover, call->folder, &call->words, error))
        return false;
    return check_test_run(handover, call->folder, &call->words, error);
}
