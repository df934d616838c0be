/* Which files of a folder its snapshot holds. The default patterns are guesses at what does not
 * ship, so they give way to whatever git tracks. The principal's do so only if the policy says. */
#include "examiner/snapshot/snapshot.h"

#include "base/map.h"
#include "base/path.h"
#include "examiner/prepare/build_products.h"
#include "examiner/source/git_index.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_LISTINGS = 8 };

typedef struct {
    Ignore all;
    Ignore firm; /* these leave out tracked files too */
    Map kept;    /* in spite of the others */
    Map built;   /* compiled files and build folders, left out like the defaults */
    Map partial; /* folders of which nothing else is kept */
} Exclusions;

static bool leaves_out(const void *context, const char *path, bool is_folder) {
    SCOPED_POOL(local);
    const Exclusions *exclusions = context;
    if (map_get(&exclusions->kept, path))
        return ignore_matches(&exclusions->firm, path, is_folder);
    return map_get(&exclusions->built, path) ||
           map_get(&exclusions->partial, path_parent(local, path)) ||
           ignore_matches(&exclusions->all, path, is_folder);
}

/* With the folders on the way to it, up to the one of `places` that was left out. */
static void keep(Pool *pool, Exclusions *exclusions, const Map *places, const char *path) {
    while (map_add(pool, &exclusions->kept, path) && !map_get(places, path)) {
        path = path_parent(pool, path);
        (void)map_add(pool, &exclusions->partial, path);
    }
}

/* No virtual environment has this file at its top. */
static bool is_python_package(const Tree *tree, const char *path) {
    SCOPED_POOL(local);
    return same(path_name(path), "venv") &&
           file_exists(pool_printf(local, "%s/%s/__init__.py", tree->path, path));
}

static bool find_kept(Pool *pool, const Tree *tree, Exclusions *exclusions, Error *error) {
    Strings places = {0};
    Map is_place = {0};
    Strings tracked = {0};
    EACH (path, tree->left_out) {
        if (ignore_selects(&exclusions->firm, *path))
            continue;
        if (is_python_package(tree, *path)) {
            (void)map_add(pool, &exclusions->kept, *path);
            continue;
        }
        VEC_PUSH(pool, &places, *path);
        (void)map_add(pool, &is_place, *path);
    }
    if (!tracked_find(pool, tree->path, &places, &tracked, error))
        return false;
    /* Only what is there, so that made-up names cost no memory. */
    EACH (path, tracked) {
        SCOPED_FD int file = fd_open_beneath(tree->root, *path, O_PATH | O_NOFOLLOW);
        if (file >= 0 || errno == EACCES)
            keep(pool, exclusions, &is_place, *path);
    }
    return true;
}

static bool is_compiled(const Tree *tree, const TreeFile *file) {
    char start[8];
    if (!product_may_be_compiled(file))
        return false;
    SCOPED_FD int fd = fd_open_beneath(tree->root, file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    const ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof start);
    return size > 0 && product_is_compiled(start, (size_t)size);
}

/* A build among its sources leaves its mark there, and new sources are untracked too. */
static const char *marked_path(Pool *pool, const Tree *tree, const char *mark) {
    const char *folder = path_parent(pool, mark);
    return tree_find(tree, path_join(pool, folder, "CMakeLists.txt")) ? mark : folder;
}

/* A check would run an old build if nothing made it again. Only at the top of a git work tree is
 * it known that an untracked one does not ship. A pattern with "!" takes one back. */
static void find_built(Pool *pool, const Tree *tree, const Policy *policy, Map *built) {
    SCOPED_POOL(local);
    Strings patterns = {0};
    if (!file_exists(path_join(local, tree->path, ".git")))
        return;
    VEC_PUSH(local, &patterns, "*");
    EACH (pattern, policy->exclude)
        VEC_PUSH(local, &patterns, *pattern);
    const Ignore not_taken_back = ignore_compile_bare(local, &patterns);
    EACH (file, tree->files) {
        const char *path = NULL;
        if (product_marks_folder(path_name(file->path)))
            path = marked_path(local, tree, file->path);
        else if (is_compiled(tree, file))
            path = file->path;
        if (path && !same(path, ".") && ignore_selects(&not_taken_back, file->path))
            (void)map_add(pool, built, path);
    }
}

static void release_pool(void *pool) {
    pool_release(pool);
}

/* What is taken back can have something left out of it in turn, as a submodule can. Nearly every
 * folder needs only one listing. */
static bool list(Pool *pool, const char *workspace, const Policy *policy, Tree **tree,
                 Error *error) {
    SCOPED_POOL(local);
    Exclusions exclusions = {.all = ignore_compile(local, &policy->exclude)};
    if (!policy->keeps_tracked)
        exclusions.firm = ignore_compile_bare(local, &policy->exclude);
    Pool *latest = POOL_NEW(pool, Pool);
    pool_defer(pool, release_pool, latest);
    for (int listings = 0; listings < MOST_LISTINGS; listings++) {
        const size_t kept = exclusions.kept.count;
        pool_release(latest);
        if (!tree_list_filtered(latest, workspace, (TreeFilter){leaves_out, &exclusions}, tree,
                                error) ||
            !find_kept(local, *tree, &exclusions, error))
            return false;
        if (listings == 0)
            find_built(local, *tree, policy, &exclusions.built);
        const bool has_found_built = listings == 0 && exclusions.built.count > 0;
        if (exclusions.kept.count == kept && !has_found_built)
            return true;
    }
    return FAIL(error, "%s: too many excluded folders with tracked files lie in one another",
                workspace);
}

bool snapshot_list(Pool *pool, const char *workspace, const Policy *policy, const Tree **tree,
                   Error *error) {
    Tree *listed = NULL;
    if (!list(pool, workspace, policy, &listed, error))
        return FAIL_OPENLY(error);
    listed->repository = workspace;
    *tree = listed;
    return true;
}
