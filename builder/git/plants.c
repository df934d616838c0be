#include "builder/git/plants.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>

#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool has(const char *folder, const char *name) {
    SCOPED_POOL(local);
    struct stat status;
    return lstat(path_join(local, folder, name), &status) == 0;
}

/* Git takes any folder of this look for a repository. */
static bool is_repository(const FTSENT *entry) {
    return (entry->fts_level > 0 && same(entry->fts_name, ".git")) ||
           (entry->fts_info == FTS_D && has(entry->fts_path, "HEAD") &&
            (has(entry->fts_path, "objects") || has(entry->fts_path, "commondir")));
}

static void close_walk(void *walk) {
    (void)fts_close(walk);
}

/* A folder that cannot be listed can still be entered, so one of ours is opened up. */
static bool open_up(const FTSENT *entry) {
    const struct stat *status = entry->fts_statp;
    return (status->st_mode & S_IRWXU) == S_IRWXU || status->st_uid != geteuid() ||
           ((status->st_mode & (S_IRUSR | S_IXUSR)) == (S_IRUSR | S_IXUSR) &&
            !has(entry->fts_path, ".git") && !has(entry->fts_path, "HEAD")) ||
           chmod(entry->fts_path, (status->st_mode & ALLPERMS) | S_IRWXU) == 0;
}

/* A path that is too long to look at is no help to git either. */
bool plants_find(Pool *pool, const char *workspace, Plants *plants, Error *error) {
    SCOPED_POOL(local);
    char *const roots[] = {pool_printf(local, "%s", workspace), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    *plants = (Plants){0};
    if (!walk)
        return FAIL_ERRNO(error, "cannot list %s", workspace);
    pool_defer(local, close_walk, walk);
    errno = 0;
    for (FTSENT *entry; (entry = fts_read(walk)); errno = 0) {
        if (entry->fts_info == FTS_DP || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
            continue;
        if (entry->fts_info == FTS_D && !open_up(entry))
            return FAIL_ERRNO(error, "cannot look into %s", entry->fts_path);
        if (!is_repository(entry))
            continue;
        const struct stat *status = entry->fts_statp;
        VEC_PUSH(pool, plants,
                 (Plant){entry->fts_level == 0
                             ? "."
                             : pool_printf(pool, "%s", path_below(entry->fts_path, workspace)),
                         status->st_dev, status->st_ino, S_ISLNK(status->st_mode)});
    }
    return errno == 0 || FAIL_ERRNO(error, "cannot list %s", workspace);
}

static bool set_aside(const char *path, Error *error) {
    SCOPED_POOL(local);
    for (unsigned number = 1; file_exists(path); number++) {
        const char *name = number == 1 ? pool_printf(local, "%s.untrusted", path)
                                       : pool_printf(local, "%s.untrusted-%u", path, number);
        if (!file_exists(name) && rename(path, name) != 0)
            return FAIL_ERRNO(error, "cannot disarm %s; run no git command there", path);
    }
    return true;
}

static bool disarm(const char *path, Error *error) {
    static const char *const ARMS[] = {"config",  "config.worktree", "commondir",    "hooks",
                                       "modules", "worktrees",       "rebase-merge", "sequencer"};
    SCOPED_POOL(local);
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || FAIL_ERRNO(error, "cannot look at %s", path);
    if (!S_ISDIR(status.st_mode))
        return set_aside(path, error);
    for (size_t i = 0; i < LENGTH(ARMS); i++)
        if (!set_aside(path_join(local, path, ARMS[i]), error))
            return false;
    return true;
}

static bool is_known(const Plants *known, const Plant *plant) {
    EACH (old, *known)
        if (same(old->path, plant->path) && old->device == plant->device &&
            old->inode == plant->inode)
            return true;
    return false;
}

/* The deepest first, since disarming one renames what lies in it. */
bool plants_disarm(Pool *pool, const char *workspace, const Plants *known, Strings *disarmed,
                   Error *error) {
    SCOPED_POOL(local);
    Plants found;
    *disarmed = (Strings){0};
    if (!plants_find(local, workspace, &found, error))
        return false;
    for (size_t i = found.count; i-- > 0;) {
        const Plant *plant = &found.items[i];
        if (is_known(known, plant))
            continue;
        if (!disarm(path_join(local, workspace, plant->path), error))
            return false;
        VEC_PUSH(pool, disarmed, pool_printf(pool, "%s", plant->path));
    }
    return true;
}
