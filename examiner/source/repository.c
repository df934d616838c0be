#include "examiner/source/repository.h"

#include "base/path.h"
#include "policy/separation.h"

#include <string.h>

/* The real path that a one-line file of git's names, relative to its own folder. */
static bool follow(Pool *pool, const char *file, const char *prefix, const char **real,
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

/* A repository outside the workspace counts only if it names the workspace as one of its own. */
static bool follow_worktree(Pool *pool, const char *dot_git, Repository *repository, Error *error) {
    const char *back = NULL;
    if (follow(pool, dot_git, "gitdir: ", &repository->own, error) &&
        follow(pool, path_join(pool, repository->own, "gitdir"), "", &back, error) &&
        same(back, dot_git)) {
        const char *worktrees = path_parent(pool, repository->own);
        repository->common = path_parent(pool, worktrees);
        if (same(path_name(worktrees), "worktrees"))
            return true;
    }
    error_set(error, "%s does not lead to a repository that has this folder as a work tree",
              dot_git);
    return FAIL_ADVISING(error, "Give the repository's own folder as the workspace.");
}

bool repository_find(Pool *pool, const Project *project, const char *workspace,
                     Repository *repository, Error *error) {
    const char *dot_git = path_join(pool, workspace, ".git");
    struct stat status;
    if (lstat(dot_git, &status) != 0) {
        *repository = (Repository){workspace, workspace};
        return (file_exists(path_join(pool, workspace, "HEAD")) &&
                file_exists(path_join(pool, workspace, "objects"))) ||
               FAIL(
                   error,
                   "--rev needs the top of a git work tree or a bare repository, and %s is neither",
                   workspace);
    }
    if (S_ISDIR(status.st_mode)) {
        *repository = (Repository){dot_git, dot_git};
        return true;
    }
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "%s is neither a folder nor a file", dot_git);
    if (!follow_worktree(pool, dot_git, repository, error))
        return false;
    const Strings private_paths = separation_private_paths(pool, project);
    EACH (path, private_paths)
        if (path_within(*path, same(path_name(repository->common), ".git")
                                   ? path_parent(pool, repository->common)
                                   : repository->common))
            return FAIL(error, "%s is a work tree of the repository that holds the control side",
                        workspace);
    return true;
}
