#include "examiner/source/repository.h"

#include "base/path.h"
#include "examiner/source/git_index.h"
#include "policy/separation.h"

#include <string.h>

/* Resolves the path that one of git's one-line files holds after `prefix`. A relative path starts
 * at the file's own folder. */
static bool follow_path_file(Pool *pool, const char *file, const char *prefix, const char **real,
                             Error *error) {
    Buf text;
    if (!file_read(pool, file, MIB, &text, error))
        return false;
    if (!starts_with(text.data, prefix))
        return FAIL(error, "%s does not name a repository", file);

    const char *start = text.data + strlen(prefix);
    const char *named = pool_copy(pool, start, strcspn(start, "\r\n"));
    return path_resolve(pool, path_join(pool, path_parent(pool, file), named), real, error);
}

/* `dot_git` is the file of a linked work tree, and the builder can make it name any repository. So
 * the repository counts only if its own record of the work tree points back at `dot_git`. */
static bool follow_worktree(Pool *pool, const char *dot_git, Repository *repository) {
    const char *back = NULL;
    Error ignored;
    if (!follow_path_file(pool, dot_git, "gitdir: ", &repository->own, &ignored))
        return false;
    if (!follow_path_file(pool, path_join(pool, repository->own, "gitdir"), "", &back, &ignored))
        return false;
    if (!same(back, dot_git))
        return false;

    const char *worktrees = path_parent(pool, repository->own);
    repository->common = path_parent(pool, worktrees);
    return same(path_name(worktrees), "worktrees");
}

static bool is_bare_repository(const char *folder) {
    SCOPED_POOL(local);
    return file_exists(path_join(local, folder, "HEAD")) &&
           file_exists(path_join(local, folder, "objects"));
}

static bool holds_control_side(const Project *project, const char *folder) {
    SCOPED_POOL(local);
    const Strings private_paths = separation_private_paths(local, project);
    EACH (path, private_paths)
        if (path_within(*path, folder))
            return true;
    return false;
}

static bool refuse_outside(const char *workspace, Error *error) {
    if (!file_exists(workspace))
        return FAIL(error, "the workspace %s does not exist", workspace);
    return FAIL(error, "--rev needs a git work tree or a bare repository, and %s is in neither",
                workspace);
}

bool repository_find(Pool *pool, const Project *project, const char *workspace,
                     Repository *repository, Error *error) {
    const char *dot_git = path_join(pool, workspace, ".git");
    struct stat status;
    *repository = (Repository){.own = workspace, .common = workspace, .top = workspace};
    if (lstat(dot_git, &status) != 0) {
        if (!is_bare_repository(workspace))
            return refuse_outside(workspace, error);
        return true;
    }
    if (S_ISDIR(status.st_mode)) {
        repository->own = dot_git;
        repository->common = dot_git;
        return true;
    }
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "%s is neither a folder nor a file", dot_git);

    if (!follow_worktree(pool, dot_git, repository)) {
        error_set(error, "%s does not lead to a repository that has this folder as a work tree",
                  dot_git);
        return FAIL_ADVISING(error, "Give the repository's own folder as the workspace.");
    }
    const char *main_tree = repository->common;
    if (same(path_name(main_tree), ".git"))
        main_tree = path_parent(pool, main_tree);
    if (holds_control_side(project, main_tree))
        return FAIL(error, "%s is a work tree of the repository that holds the control side",
                    workspace);
    return true;
}

const char *repository_nearest_top(Pool *pool, const char *path) {
    for (; !same(path, "/"); path = path_parent(pool, path)) {
        struct stat status;
        if (lstat(path_join(pool, path, ".git"), &status) == 0 || is_bare_repository(path))
            return path;
    }
    return NULL;
}

/* Refuses a repository whose files an outer repository tracks too. A builder who can write only in
 * one package's folder could otherwise make a repository there, and so choose what a revision
 * names. */
static bool refuse_nested_repository(const Project *project, const char *workspace, Error *error) {
    SCOPED_POOL(local);
    const char *parent = path_parent(local, workspace);
    const char *outer = repository_nearest_top(local, parent);
    Strings places = {0};
    Strings tracked = {0};
    if (!outer || holds_control_side(project, outer))
        return true;

    bool has_tracked_files = false;
    VEC_PUSH(local, &places, path_name(workspace));
    if (!git_index_find_tracked(local, parent, &places, &tracked, error))
        return false;
    /* A submodule is fine: the outer repository tracks the folder itself, and no file in it. */
    EACH (path, tracked)
        has_tracked_files |= !same(*path, places.items[0]);
    if (!has_tracked_files)
        return true;
    error_set(error, "%s is a repository of its own, but %s tracks its files too", workspace,
              outer);
    return FAIL_ADVISING(error, "Remove the inner repository, or move it elsewhere.");
}

bool repository_find_around(Pool *pool, const Project *project, const char *workspace,
                            Repository *repository, Error *error) {
    const char *top = repository_nearest_top(pool, workspace);
    if (!top)
        return refuse_outside(workspace, error);
    if (same(top, workspace) && !refuse_nested_repository(project, workspace, error))
        return false;
    if (!same(top, workspace) && holds_control_side(project, top)) {
        error_set(error, "%s is no repository, and the one around it holds the control side",
                  workspace);
        return FAIL_ADVISING(error, "Keep the control side and the keys outside that repository.");
    }
    return repository_find(pool, project, top, repository, error);
}
