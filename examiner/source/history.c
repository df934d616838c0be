#include "examiner/source/history.h"

#include "examiner/source/git.h"
#include "examiner/source/repository.h"

bool history_list(Pool *pool, const Project *project, const char *workspace, const char *rev,
                  bool is_bare, size_t most, Strings *commits, Error *error) {
    SCOPED_POOL(local);
    Repository repository;
    Error none;
    struct stat status;
    *commits = (Strings){0};
    const bool is_archive = stat(workspace, &status) == 0 && S_ISREG(status.st_mode);
    if (is_archive)
        return true;
    if (!repository_find_around(local, project, workspace, &repository, &none))
        return true;

    const Source source = {.workspace = workspace, .rev = rev, .is_bare = is_bare};
    const char *command =
        pool_printf(local,
                    "commit=$(git rev-parse --verify --end-of-options \"$8^{commit}\") ||\n"
                    "    { [ \"$8\" = HEAD ] || refuse \"$8 is no commit\"; echo; exit; }\n"
                    "git rev-list --date-order --max-count=%zu $commit; echo",
                    most);
    return git_run_lines(pool, project, source, command, NULL, commits, error);
}
