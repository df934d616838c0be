/* Which test files a promise brings, where they belong, and which suite they join. */
#include "base/path.h"
#include "cli/promise/task.h"
#include "examiner/pinned/difference.h"
#include "examiner/runners/runner.h"
#include "examiner/source/leak_scan.h"
#include "examiner/source/source.h"

#include <fnmatch.h>
#include <string.h>

#define LARGEST_FILE (256 * MIB)

static bool is_source_for(TestRunner runner, const char *path) {
    const RunnerRow *row = runner_row(runner);
    return row && fnmatch(row->sources, path, FNM_EXTMATCH) == 0;
}

static bool add_named_file(Pool *pool, const char *real, RunnerFiles *files, Error *error) {
    struct stat status;
    RunnerFile file = {.path = real};
    if (!file_read(pool, real, LARGEST_FILE, &file.text, error))
        return false;
    const bool is_executable = stat(real, &status) == 0 && (status.st_mode & S_IXUSR);
    file.kind = is_executable ? FILE_EXECUTABLE : FILE_PLAIN;
    EACH (earlier, *files)
        if (same(earlier->path, real))
            return true;
    VEC_PUSH(pool, files, file);
    return true;
}

static bool add_named(Pool *pool, const char *name, RunnerFiles *files, Error *error) {
    const Ignore ignore = ignore_compile(pool, &(Strings){0});
    struct stat status;
    Tree *tree = NULL;
    Place place;
    if (!place_find(pool, ".", name, &place, error))
        return false;
    if (stat(place.real, &status) != 0)
        return FAIL_ERRNO(error, "%s", name);
    if (!S_ISDIR(status.st_mode))
        return add_named_file(pool, place.real, files, error);
    if (!tree_list(pool, place.real, &ignore, &tree, error))
        return false;
    EACH (file, tree->files)
        if (!add_named_file(pool, path_join(pool, place.real, file->path), files, error))
            return false;
    if (tree->files.count == 0)
        return FAIL(error, "%s holds no file", name);
    return true;
}

static bool check_unmounted(const Project *project, const char *real, Error *error) {
    const Mounts *const lists[] = {&project->mounts, &project->agent_mounts,
                                   &project->agent_folders};
    for (size_t i = 0; i < LENGTH(lists); i++)
        EACH (mount, *lists[i])
            if (path_within(real, mount->place.real))
                return FAIL(error, "%s cannot be hidden: the policy shows %s to the builder", real,
                            mount->place.named);
    return true;
}

static bool has_folder(const Tree *tree, const char *folder) {
    EACH (file, tree->files)
        if (path_within(file->path, folder))
            return true;
    return false;
}

/* Turns the files' absolute paths into paths in the workspace, and keeps their layout. If the end
 * of their common folder is a folder of the reference, as "pkg/parse" may be in "../fix/pkg/parse",
 * they go there. Otherwise they get no folder, and the runner places them. */
static void place_named(Pool *pool, const Tree *reference, RunnerFiles *files) {
    if (files->count == 0)
        return;
    const char *common = path_parent(pool, files->items[0].path);
    EACH (file, *files)
        while (!path_within(file->path, common))
            common = path_parent(pool, common);

    const char *ending = common + 1;
    while (*ending && !has_folder(reference, ending)) {
        ending += strcspn(ending, "/");
        if (*ending == '/')
            ending++;
    }
    EACH (file, *files)
        file->path =
            pool_printf(pool, "%s%s%s", ending, *ending ? "/" : "", path_below(file->path, common));
}

static bool gather_named(Task *task, OptionId option, TaskTests *tests, Error *error) {
    const Call *call = task->session->call;
    EACH (name, call->options[option])
        if (!add_named(call->pool, *name, &tests->files, error))
            return false;
    EACH (file, tests->files)
        if (tests->is_hidden && !check_unmounted(&task->session->project, file->path, error))
            return false;
    place_named(call->pool, task->reference, &tests->files);
    return true;
}

static bool list_fix(Task *task, Error *error) {
    const Session *session = task->session;
    const Call *call = session->call;
    Source source = {.workspace = session->workspace,
                     .rev = call_option(call, OPTION_FIX_REV, NULL)};
    if (call_has(call, OPTION_FROM)) {
        Place place;
        if (!place_find(call->pool, ".", call_option(call, OPTION_FROM, ""), &place, error))
            return false;
        if (!check_unmounted(&session->project, place.real, error))
            return false;
        if (path_within(place.real, session->workspace) && !same(place.real, session->workspace))
            return FAIL(error,
                        "%s lies in the workspace, so the builder can read the fix and its tests",
                        place.named);
        source.workspace = place.real;
    }
    return source_list(call->pool, &session->project, source, &task->fix, error);
}

/* The reference may be older than the workspace, whose later tests the fix then has too. */
static bool is_in_workspace(const Task *task, const RunnerFile *file) {
    SCOPED_POOL(local);
    const char *path = path_join(local, task->session->workspace, file->path);
    Buf own;
    Error absent;
    if (!file_read(local, path, file->text.size, &own, &absent))
        return false;
    return own.size == file->text.size && memcmp(own.data, file->text.data, own.size) == 0;
}

static void leave_out(Task *task, const char *path, const char *reason) {
    Pool *pool = task->session->call->pool;
    VEC_PUSH(pool, &task->left, pool_printf(pool, "%s: %s", path, reason));
}

/* Why a file that the fix changes cannot be one of the promise's tests, or NULL if it can. */
static const char *reason_to_leave_out(const PinnedChange *change) {
    if (change->kind == PINNED_MIXED)
        return "it may hold the fix too";
    if (change->kind != PINNED_TEST && !same(path_name(change->path), "conftest.py"))
        return "it is a part of the harness";
    if (change->after->kind == FILE_LINK)
        return "it is a link";
    return NULL;
}

static bool take_change(Task *task, const PinnedChange *change, TaskTests *tests, Error *error) {
    Pool *pool = task->session->call->pool;
    const char *reason = reason_to_leave_out(change);
    if (reason) {
        leave_out(task, change->path, reason);
        return true;
    }

    RunnerFile file = {.path = change->path, .text = buf_new(pool), .kind = change->after->kind};
    if (!tree_load(pool, task->fix, change->after, &file.text, error))
        return false;
    if (tests->is_hidden && is_in_workspace(task, &file))
        leave_out(task, file.path, "it is in the workspace already");
    else
        VEC_PUSH(pool, &tests->files, file);
    return true;
}

/* The builder can read any commit of its own repository, so the tests of one are visible. */
static bool gather_from_fix(Task *task, Error *error) {
    const Call *call = task->session->call;
    const PinnedPatterns *patterns = pinned_compile(call->pool, &task->session->project.baseline);
    TaskTests *tests = &task->tests[call_has(call, OPTION_FROM) ? TASK_HIDDEN : TASK_VISIBLE];
    const size_t named = tests->files.count;
    PinnedChanges changes = {0};
    if (!list_fix(task, error))
        return false;
    if (!pinned_changes(call->pool, patterns, task->reference, task->fix, &changes, error))
        return false;
    EACH (change, changes)
        if (change->after && !take_change(task, change, tests, error))
            return false;

    if (tests->files.count > named)
        return true;
    if (task->left.count == 0)
        return FAIL(error, "the fix has no test that differs from the pinned ones");
    error_set(error, "the fix has no test file to take. Not taken: %s",
              text_list(call->pool, &task->left));
    error_set_advice(error,
                     "Copy its tests into a file of their own, and give that with --hidden.");
    return false;
}

/* A suite in a deeper folder fits better, provided that the file lies in that folder. */
static size_t folder_fit(const Check *suite, const char *path) {
    if (!suite->subfolder)
        return 1;
    if (!path_within(path, suite->subfolder))
        return 0;
    return 1 + strlen(suite->subfolder);
}

/* How well a suite fits the files: first by their language, and then by their folder. */
static size_t suite_fit(const Task *task, const Check *suite) {
    enum { OTHER_LANGUAGE = 1, SAME_LANGUAGE = 2 };
    size_t best = OTHER_LANGUAGE;
    for (size_t kind = 0; kind < TASK_KINDS; kind++)
        EACH (file, task->tests[kind].files) {
            const size_t fit = SAME_LANGUAGE + folder_fit(suite, file->path);
            if (is_source_for(suite->runner, file->path) && fit > best)
                best = fit;
        }
    return best;
}

static bool choose_suite(Task *task, Error *error) {
    size_t best = 0;
    EACH (check, task->session->project.baseline.checks) {
        const bool is_suite =
            check->runner != RUNNER_NONE && !check->label.hidden && !check_brings_tests(check);
        if (is_suite && suite_fit(task, check) > best) {
            best = suite_fit(task, check);
            task->suite = check;
        }
    }
    task->runner = task->suite ? task->suite->runner : runner_detect(task->reference, "");
    if (task->runner != RUNNER_NONE)
        return true;
    return task_guess_runner(task, error);
}

static bool make_paths_relative_to_suite(const Task *task, TaskTests *tests, Error *error) {
    SCOPED_POOL(local);
    const char *subfolder = task->suite ? task->suite->subfolder : NULL;
    Map seen = {0};
    EACH (file, tests->files) {
        if (subfolder && path_within(file->path, subfolder))
            file->path = path_below(file->path, subfolder);
        if (!same(text_clean(local, file->path), file->path))
            return FAIL(error, "%s: give the file a name of printable UTF-8", file->path);
        if (!map_add(local, &seen, file->path))
            return FAIL(error, "two of the files would be %s", file->path);
    }
    return true;
}

/* Fails if a workspace has a copy of a hidden test. Only source files are looked for, if there are
 * any, and never blank ones: data or an empty __init__.py may equal some file by chance. */
static bool check_hidden(const Task *task, Error *error) {
    SCOPED_POOL(local);
    const Project *project = &task->session->project;
    const char *const workspaces[] = {task->session->workspace, project->workspace.real};
    Secrets sources = {0};
    Secrets others = {0};
    EACH (file, task->tests[TASK_HIDDEN].files) {
        const bool is_blank = strspn(file->text.data, " \t\r\n") == file->text.size;
        Secrets *kind = is_source_for(task->runner, file->path) ? &sources : &others;
        if (!is_blank)
            VEC_PUSH(local, kind, (Secret){file->path, file->text});
    }

    const bool has_two = workspaces[1] && !same(workspaces[0], workspaces[1]);
    const size_t count = has_two ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        if (!leak_scan_refuse(project, workspaces[i], sources.count > 0 ? &sources : &others,
                              error))
            return FAIL_ADVISING(
                error, "Give it with --visible, or write a test that the builder has never had.");
    return true;
}

/* Visible and hidden tests may well need the same conftest.py. */
static bool may_be_test(const Check *check, const TreeFile *file) {
    return file->kind != FILE_LINK && file->size > strlen("\r\n") &&
           is_source_for(check->runner, file->path) && !same(path_name(file->path), "conftest.py");
}

bool task_adds(const Task *task, const Check *check) {
    return !checks_find(&task->session->project.baseline.checks, check->label.id);
}

static bool check_unshown_by(const Check *hidden, const Check *visible, Error *error) {
    SCOPED_POOL(local);
    Map shown = {0};
    EACH_FILE (file, visible->view)
        (void)map_add(local, &shown, (*file)->digest.text);
    EACH_FILE (file, hidden->view)
        if (may_be_test(hidden, (*file)->file) && map_get(&shown, (*file)->digest.text))
            return FAIL(error, "%s of %s cannot be hidden: %s shows it to the builder",
                        (*file)->file->path, hidden->label.id, visible->label.id);
    return true;
}

bool task_check_unshown(const Task *task, const Checks *staged, Error *error) {
    EACH (added, *staged) {
        if (!task_adds(task, added))
            continue;
        EACH (other, *staged) {
            if (added->label.hidden == other->label.hidden)
                continue;
            const Check *hidden = added->label.hidden ? added : other;
            const Check *visible = added->label.hidden ? other : added;
            if (!check_unshown_by(hidden, visible, error))
                return false;
        }
    }
    return true;
}

bool task_gather(Task *task, Error *error) {
    const Call *call = task->session->call;
    TaskTests *visible = &task->tests[TASK_VISIBLE];
    TaskTests *hidden = &task->tests[TASK_HIDDEN];
    hidden->is_hidden = true;
    if (!gather_named(task, OPTION_VISIBLE, visible, error))
        return false;
    if (!gather_named(task, OPTION_HIDDEN, hidden, error))
        return false;
    const bool has_fix = call_has(call, OPTION_FROM) || call_has(call, OPTION_FIX_REV);
    if (has_fix && !gather_from_fix(task, error))
        return false;
    if (visible->files.count + hidden->files.count == 0)
        return true;

    if (!choose_suite(task, error))
        return false;
    if (!make_paths_relative_to_suite(task, visible, error))
        return false;
    if (!make_paths_relative_to_suite(task, hidden, error))
        return false;
    return check_hidden(task, error);
}
