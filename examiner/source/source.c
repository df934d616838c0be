#include "examiner/source/source.h"

#include "examiner/snapshot/snapshot.h"
#include "examiner/source/archive.h"
#include "examiner/source/commit.h"

static bool list_files(Pool *pool, const Project *project, Source source, const Tree **tree,
                       Error *error) {
    if (source.rev || source.into)
        return commit_list(pool, project, source, tree, error);

    struct stat status;
    const bool is_file = stat(source.workspace, &status) == 0 && S_ISREG(status.st_mode);
    if (is_file)
        return archive_list(pool, source.workspace, project->cache.real, TREE_MOST_BYTES, tree,
                            error);
    return snapshot_list(pool, source.workspace, &project->baseline.policy, tree, error);
}

bool source_list(Pool *pool, const Project *project, Source source, const Tree **tree,
                 Error *error) {
    if (!list_files(pool, project, source, tree, error))
        return FAIL_OPENLY(error);
    return true;
}
