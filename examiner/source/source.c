#include "examiner/source/source.h"

#include "examiner/snapshot/snapshot.h"
#include "examiner/source/archive.h"
#include "examiner/source/commit.h"

bool source_list(Pool *pool, const Project *project, Source source, const Tree **tree,
                 Error *error) {
    struct stat status;
    const bool is_file = stat(source.workspace, &status) == 0 && S_ISREG(status.st_mode);
    const bool listed =
        source.rev || source.into ? commit_list(pool, project, source, tree, error)
        : is_file ? archive_list(pool, source.workspace, project->cache.real, TREE_MOST_BYTES, tree,
                                 error)
                  : snapshot_list(pool, source.workspace, &project->baseline.policy, tree, error);
    return listed || FAIL_OPENLY(error);
}
