#include "examiner/source/tag.h"

#include "base/path.h"
#include "examiner/source/git.h"
#include "examiner/source/repository.h"

#include <fcntl.h>
#include <string.h>

enum { LONGEST_TAG = 200 };

static bool has_entries(const char *path) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};
    if (folder < 0)
        return false;
    /* With a limit of no names, the listing fails unless the folder is empty. */
    return !folder_list(local, folder, 0, &names);
}

/* A quick look that spares a repository without tags the cost of starting a cell for git. */
static bool may_have_tags(const Project *project, const char *workspace) {
    SCOPED_POOL(local);
    Repository repository;
    Error none;
    Buf packed;
    if (!repository_find(local, project, workspace, &repository, &none))
        return false;
    if (has_entries(path_join(local, repository.common, "refs/tags")) ||
        has_entries(path_join(local, repository.common, "reftable")))
        return true;

    const char *path = path_join(local, repository.common, "packed-refs");
    if (!file_read(local, path, 16 * MIB, &packed, &none))
        return file_exists(path);
    return strstr(packed.data, " refs/tags/") != NULL;
}

/* The tag goes into signed evidence, and from a pack into a cell, so only plain names are taken. */
static bool is_plain_tag(const char *tag) {
    static const char PLAIN[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._+/@-";
    const size_t length = strlen(tag);
    return length > 0 && length <= LONGEST_TAG && tag[0] != '-' && strspn(tag, PLAIN) == length;
}

const char *tag_find(Pool *pool, const Project *project, const Tree *tree, bool is_bare) {
    SCOPED_POOL(local);
    const char *tag = tree->tag;
    Error none;
    if (tree->repository && may_have_tags(project, tree->repository)) {
        const Source source = {.workspace = tree->repository, .is_bare = is_bare};
        const char *command = pool_printf(local, "git describe --tags --abbrev=0 %s || echo",
                                          tree->commit ? tree->commit : "HEAD");
        if (!git_run(local, project, source, command, &tag, &none))
            return NULL;
    }
    if (!tag || !is_plain_tag(tag))
        return NULL;
    return pool_printf(pool, "%s", tag);
}
