#include "builder/git/uncommitted_work.h"

#include "base/path.h"
#include "builder/git/messages.h"

#include <string.h>
#include <unistd.h>

/* Git runs a file's filter to compare or store it. An earlier agent may have chosen that filter
 * and its input, so each is turned off, and files are kept as they are. */
static bool turn_filters_off(Pool *pool, const AgentGit *git, Strings *variables, Error *error) {
    const GitCall listing = {
        .words = "config -z --name-only --get-regexp ^filter\\..*\\.(clean|process|required)$",
        .may_find_none = true};
    Buf out;
    if (!plumbing_run(pool, git, listing, &out, error))
        return false;
    const Strings keys = plumbing_fields(pool, &out);
    VEC_PUSH(pool, variables, pool_printf(pool, "GIT_CONFIG_COUNT=%zu", keys.count));
    for (size_t i = 0; i < keys.count; i++) {
        VEC_PUSH(pool, variables, pool_printf(pool, "GIT_CONFIG_KEY_%zu=%s", i, keys.items[i]));
        VEC_PUSH(pool, variables, pool_printf(pool, "GIT_CONFIG_VALUE_%zu=", i));
    }
    return true;
}

static bool add_listed(Pool *pool, const AgentGit *git, GitCall call, Strings *paths,
                       Error *error) {
    Buf out;
    if (!plumbing_run(pool, git, call, &out, error))
        return false;
    const Strings listed = plumbing_fields(pool, &out);
    EACH (path, listed)
        VEC_PUSH(pool, paths, *path);
    return true;
}

/* Lists the paths that are changed, new or staged. The user's own settings say what is ignored. */
static bool list_uncommitted(Pool *pool, const AgentGit *git, const Strings *no_filters,
                             Strings *paths, Error *error) {
    const GitCall changed = {.words = "ls-files -z --modified", .variables = *no_filters};
    const GitCall new = {.words = "ls-files -z --others --exclude-standard", .as_user = true};
    GitCall staged = {.words = "ls-files -z"};
    if (*git->head)
        staged.words = pool_printf(pool, "diff-index -z --cached --name-only %s --", git->head);

    if (!add_listed(pool, git, changed, paths, error))
        return false;
    if (!add_listed(pool, git, new, paths, error))
        return false;
    return add_listed(pool, git, staged, paths, error);
}

static int64_t change_time(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return 0;
    return file_change_time(&status);
}

/* A deletion, a link or a readable file can be saved. A folder that git lists is another
 * repository. An unreadable file needs no saving, because the agent cannot stash it either. */
static bool can_keep(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISLNK(status.st_mode))
        return true;
    return S_ISREG(status.st_mode) && access(path, R_OK) == 0;
}

/* `call` brings the temporary index and the variables that turn filters off. */
static bool write_tree(Pool *pool, const AgentGit *git, GitCall call, const Unsaved *unsaved,
                       const char **tree, Error *error) {
    Buf deleted = buf_new(pool);
    Buf present = buf_new(pool);
    Buf out;
    EACH (file, unsaved->files) {
        Buf *list = file->changed == 0 ? &deleted : &present;
        buf_add(list, file->path, strlen(file->path) + 1);
    }

    const struct {
        const char *words;
        const Buf *input;
    } steps[] = {{pool_printf(pool, "read-tree %s", *git->head ? git->head : "--empty"), NULL},
                 {"update-index --force-remove -z --stdin", &deleted},
                 {"update-index --add --replace -z --stdin", &present},
                 {"write-tree --missing-ok", NULL}};
    for (size_t i = 0; i < LENGTH(steps); i++) {
        call.words =
            pool_printf(pool, "-c core.splitIndex=false -c core.safecrlf=false %s", steps[i].words);
        call.input = steps[i].input;
        if (!plumbing_run(pool, git, call, &out, error))
            return false;
    }
    *tree = host_git_first_line(pool, &out);
    return true;
}

static bool commit_tree(Pool *pool, const AgentGit *git, const char *tree, const char **id,
                        Error *error) {
    Buf message = buf_new(pool);
    buf_puts(&message, "Uncommitted work from before an agent's run\n");
    const char *parent = *git->head ? pool_printf(pool, "-p %s", git->head) : "";
    GitCall call = {.words = pool_printf(pool, "commit-tree --no-gpg-sign %s %s", tree, parent),
                    .input = &message};
    VEC_PUSH(pool, &call.variables, "GIT_AUTHOR_NAME=warrant");
    VEC_PUSH(pool, &call.variables, "GIT_AUTHOR_EMAIL=warrant@invalid");
    Buf out;
    if (!plumbing_run(pool, git, call, &out, error))
        return false;
    *id = host_git_first_line(pool, &out);
    return true;
}

static bool save_work(Pool *pool, const AgentGit *git, const char *side_ref, Unsaved *unsaved,
                      Error *error) {
    SCOPED_POOL(local);
    GitCall call = {.index = plumbing_temporary_index(local, git)};
    Strings paths = {0};
    if (!turn_filters_off(local, git, &call.variables, error))
        return false;
    if (!list_uncommitted(pool, git, &call.variables, &paths, error))
        return false;
    EACH (path, paths) {
        const char *file = path_join(local, git->work_tree, *path);
        if (can_keep(file))
            VEC_PUSH(pool, &unsaved->files,
                     (UnsavedFile){.path = *path, .changed = change_time(file)});
    }
    if (unsaved->files.count == 0)
        return true;

    const char *tree = NULL;
    const char *id = NULL;
    const bool is_written = write_tree(local, git, call, unsaved, &tree, error);
    (void)unlink(call.index); /* it may not have been made */
    if (!is_written)
        return false;
    if (!commit_tree(local, git, tree, &id, error))
        return false;
    unsaved->ref = pool_printf(pool, "%s-before", side_ref);
    return plumbing_add_ref(pool, git, id, &unsaved->ref, error);
}

bool unsaved_keep(Pool *pool, const AgentGit *git, const char *side_ref, Unsaved *unsaved,
                  Error *error) {
    *unsaved = (Unsaved){0};
    if (!save_work(pool, git, side_ref, unsaved, error))
        return FAIL_WITHIN(error, "cannot save your uncommitted work before the agent starts");
    return true;
}

static bool was_touched(const AgentGit *git, const Unsaved *unsaved) {
    SCOPED_POOL(local);
    EACH (file, unsaved->files)
        if (change_time(path_join(local, git->work_tree, file->path)) != file->changed)
            return true;
    return false;
}

void unsaved_settle(Pool *pool, const AgentGit *git, const Unsaved *unsaved, Strings *notes) {
    SCOPED_POOL(local);
    if (!unsaved->ref)
        return;

    if (!was_touched(git, unsaved)) {
        const GitCall deletion = {.words = pool_printf(local, "update-ref -d %s", unsaved->ref)};
        Error ignored;
        if (plumbing_run(local, git, deletion, NULL, &ignored))
            return;
    }
    notes_add(pool, notes,
              "What was not committed before it started is kept; `git restore --source %s PATH` "
              "brings a file back.",
              unsaved->ref);
}
