/* Decides which files of a folder its snapshot holds. The default patterns are only guesses at what
 * does not ship, so a file that git tracks is kept in spite of them. The principal's own patterns
 * leave out tracked files too, unless the policy says to keep those. */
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
    Ignore all;  /* the default patterns and the principal's */
    Ignore firm; /* the patterns that leave out tracked files too */
    Map kept;    /* paths that are kept unless `firm` matches them */
    Map built;   /* compiled files and build folders, which are left out like the defaults */
    Map partial; /* excluded folders that are entered only for their kept paths */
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

/* Keeps `path` and the folders above it, up to the excluded one among `places` in which it lies. */
static void keep_tracked(Pool *pool, Exclusions *exclusions, const Map *places, const char *path) {
    for (;;) {
        const bool is_new = map_add(pool, &exclusions->kept, path);
        if (!is_new || map_get(places, path))
            return;
        path = path_parent(pool, path);
        (void)map_add(pool, &exclusions->partial, path);
    }
}

/* A folder called venv that has an __init__.py is source code, not a virtual environment. */
static bool is_python_package(const Tree *tree, const char *path) {
    SCOPED_POOL(local);
    return same(path_name(path), "venv") &&
           file_exists(pool_printf(local, "%s/%s/__init__.py", tree->path, path));
}

/* Finds what the listing left out but must be kept after all. */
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

    if (!git_index_find_tracked(pool, tree->path, &places, &tracked, error))
        return false;
    /* Keep only paths that exist, so that made-up names in the index cost no memory. */
    EACH (path, tracked) {
        SCOPED_FD int file = fd_open_beneath(tree->root, *path, O_PATH | O_NOFOLLOW);
        if (file >= 0 || errno == EACCES)
            keep_tracked(pool, exclusions, &is_place, *path);
    }
    return true;
}

static bool is_compiled(const Tree *tree, const TreeFile *file) {
    char start[8];
    if (!product_may_be_compiled(file))
        return false;
    SCOPED_FD int fd = fd_open_beneath(tree->root, file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    const ssize_t size = read(fd, start, sizeof start);
    return size > 0 && product_is_compiled(start, (size_t)size);
}

/* What to leave out for a file that marks a build folder: normally the whole folder. If CMake has
 * built in a folder of sources, only the mark goes, since new sources there are untracked too. */
static const char *marked_path(Pool *pool, const Tree *tree, const char *mark) {
    const char *folder = path_parent(pool, mark);
    return tree_find(tree, path_join(pool, folder, "CMakeLists.txt")) ? mark : folder;
}

/* Finds compiled files and build folders, since a check would run an old build if nothing rebuilt
 * it. This applies only at the top of a git work tree, where we know that an untracked file does
 * not ship. A pattern of the policy that starts with "!" takes a file back. */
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

/* Lists the folder again for as long as a listing finds more to keep: a kept folder, such as a
 * submodule, can contain excluded paths in turn. Nearly every workspace needs only one listing. */
static bool list_until_stable(Pool *pool, const char *workspace, const Policy *policy, Tree **tree,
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
                                error))
            return false;
        if (!find_kept(local, *tree, &exclusions, error))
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
    if (!list_until_stable(pool, workspace, policy, &listed, error))
        return FAIL_OPENLY(error);
    listed->repository = workspace;
    *tree = listed;
    return true;
}
