#include "base/path.h"

#include "base/buf.h"
#include "base/vec.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as many as the kernel follows */

const char *path_join(Pool *pool, const char *folder, const char *path) {
    if (path[0] == '/')
        return path;
    /* pool_printf would be too slow: listing a tree calls this for every file. */
    const size_t length = same(folder, "/") ? 0 : strlen(folder);
    char *joined = pool_alloc(pool, length + 1 + strlen(path) + 1, 1);
    char *next = mempcpy(joined, folder, length);
    *next = '/';
    memcpy(next + 1, path, strlen(path) + 1);
    return joined;
}

const char *path_parent(Pool *pool, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : pool_copy(pool, path, (size_t)(slash - path));
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Where one name of a path leads from `folder`, by its spelling alone. */
static const char *follow_name(Pool *pool, const char *folder, const char *name) {
    if (same(name, ".") || name[0] == '\0')
        return folder;
    if (same(name, ".."))
        return path_parent(pool, folder);
    return path_join(pool, folder, name);
}

const char *path_normalize(Pool *pool, const char *path) {
    const Strings names = strings_split(pool, path, '/');
    const char *normal = "/";
    EACH (name, names)
        normal = follow_name(pool, normal, *name);
    return normal;
}

bool path_within(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    if (same(folder, "/"))
        return true;
    return starts_with(path, folder) && (path[length] == '/' || path[length] == '\0');
}

const char *path_below(const char *path, const char *folder) {
    const char *rest = path + strlen(folder);
    return *rest == '/' ? rest + 1 : rest;
}

const char *path_relative(Pool *pool, const char *from, const char *to) {
    Buf way = buf_new(pool);
    for (; !path_within(to, from); from = path_parent(pool, from))
        buf_puts(&way, "../");
    buf_puts(&way, path_below(to, from));
    return way.size > 0 ? way.data : ".";
}

bool path_is_plain(const char *path) {
    for (const char *name = path;; name += strcspn(name, "/") + 1) {
        const size_t length = strcspn(name, "/");
        const bool is_empty_or_dots = length <= 2 && strspn(name, ".") == length;
        if (is_empty_or_dots)
            return false;
        if (name[length] == '\0')
            return true;
    }
}

bool path_resolve(Pool *pool, const char *path, const char **real, Error *error) {
    char found[PATH_MAX];
    if (realpath(path, found)) {
        *real = pool_copy(pool, found, strlen(found));
        return true;
    }
    const char *parent = path_parent(pool, path);
    /* After a missing folder, ".." would lead back to names that may be links. */
    if (errno != ENOENT || same(parent, path) || same(path_name(path), ".."))
        return FAIL_ERRNO(error, "cannot follow the path %s", path);
    if (!path_resolve(pool, parent, &parent, error))
        return FAIL_ERRNO(error, "cannot follow the path %s", path);
    *real = follow_name(pool, parent, path_name(path));
    return true;
}

/* Walks `path` from `*at` as the kernel would. True as soon as it looks a name up in `folder`. */
static bool walk_crosses(Pool *pool, const char **at, const char *path, const char *folder,
                         int *links) {
    const Strings names = strings_split(pool, path, '/');
    if (path[0] == '/')
        *at = "/";
    EACH (name, names) {
        if (path_within(*at, folder) && !same(*name, ".") && !same(*name, ".."))
            return true;
        const char *next = follow_name(pool, *at, *name);
        char *target = pool_alloc(pool, PATH_MAX + 1, 1);
        const bool is_link = readlink(next, target, PATH_MAX) >= 0;
        if (!is_link) {
            *at = next;
            continue;
        }

        (*links)++;
        if (*links > MOST_LINKS)
            return true; /* the safe answer for a path that cannot be followed */
        if (walk_crosses(pool, at, target, folder, links))
            return true;
    }
    return false;
}

bool path_crosses(const char *path, const char *folder) {
    SCOPED_POOL(local);
    const char *at = "/";
    int links = 0;
    if (walk_crosses(local, &at, path, folder, &links))
        return true;
    return path_within(at, folder);
}
