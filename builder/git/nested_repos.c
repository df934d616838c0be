#include "builder/git/nested_repos.h"

#include "base/path.h"
#include "builder/git/messages.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Pool *pool;
    int root;
    const NestedRepos *known; /* NULL before the agent has run, when all are the user's */
    Strings folders;          /* to look into */
    NestedRepos found;
    Strings failures; /* each a path, and why */
} Search;

static void add_failure(Search *search, const char *path) {
    const char *failure = pool_printf(search->pool, "%s (%s)", path, strerror(errno));
    VEC_PUSH(search->pool, &search->failures, failure);
}

static bool has(int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* A folder is the same wherever it is moved. A file that points to one may not be. */
static bool is_known(const NestedRepos *known, const NestedRepo *nested_repo) {
    EACH (old, *known)
        if (old->status.st_dev == nested_repo->status.st_dev &&
            old->status.st_ino == nested_repo->status.st_ino &&
            (S_ISDIR(nested_repo->status.st_mode) || same(old->path, nested_repo->path)))
            return true;
    return false;
}

/* Whether to look inside it too: no agent has written in one of the user's. */
static bool add_nested_repo(Search *search, const NestedRepo *nested_repo) {
    if (search->known && is_known(search->known, nested_repo))
        return false;
    VEC_PUSH(search->pool, &search->found, *nested_repo);
    return search->known != NULL;
}

/* A folder that cannot be listed can still be entered, so one of ours is opened up. */
static int open_folder(int root, const char *path, mode_t needed, struct stat *status) {
    SCOPED_POOL(local);
    SCOPED_FD int fd = fd_open_beneath(root, path, O_PATH | O_DIRECTORY);
    if (fd < 0 || fstat(fd, status) != 0)
        return -1;
    const char *pinned = pool_printf(local, "/proc/self/fd/%d", fd);
    if (status->st_uid == geteuid() && (status->st_mode & needed) != needed &&
        chmod(pinned, (status->st_mode & ALLPERMS) | needed) != 0)
        return -1;
    return open(pinned, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void close_listing(void *listing) {
    (void)closedir(listing);
}

static bool look_at(Search *search, int folder, const char *parent, const struct dirent *entry) {
    const char *name = entry->d_name;
    const bool is_git = same(name, ".git");
    NestedRepo nested_repo = {0};
    if (same(name, ".") || same(name, "..") ||
        (!is_git && entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN))
        return true;
    if (fstatat(folder, name, &nested_repo.status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    nested_repo.path = same(parent, ".") ? pool_printf(search->pool, "%s", name)
                                         : path_join(search->pool, parent, name);
    if ((!is_git || add_nested_repo(search, &nested_repo)) && S_ISDIR(nested_repo.status.st_mode))
        VEC_PUSH(search->pool, &search->folders, nested_repo.path);
    return true;
}

/* The cause is in errno. Another user's folder that is closed to us was closed to the agent too. */
static bool look_in(Search *search, const char *path) {
    SCOPED_POOL(local);
    NestedRepo self = {.path = path, .is_bare = true};
    SCOPED_FD int fd = open_folder(search->root, path, S_IRUSR | S_IXUSR, &self.status);
    if (fd < 0)
        return errno == ENOENT || (errno == EACCES && self.status.st_uid != geteuid());
    /* Git takes any folder of this look for a repository. */
    if (has(fd, "HEAD") && (has(fd, "objects") || has(fd, "commondir")) &&
        !add_nested_repo(search, &self))
        return true;
    DIR *listing = fdopendir(fd);
    if (!listing)
        return false;
    const int folder = fd_take(&fd);
    pool_defer(local, close_listing, listing);
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(listing)); errno = 0)
        if (!look_at(search, folder, path, entry) && self.status.st_uid == geteuid())
            add_failure(search, path);
    return errno == 0;
}

static void search_all(Search *search) {
    VEC_PUSH(search->pool, &search->folders, ".");
    for (size_t i = 0; i < search->folders.count; i++)
        if (!look_in(search, search->folders.items[i]))
            add_failure(search, search->folders.items[i]);
}

bool nested_repos_find(Pool *pool, const char *workspace, NestedRepos *nested_repos, Error *error) {
    SCOPED_FD int root = open(workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    Search search = {.pool = pool, .root = root};
    search_all(&search);
    *nested_repos = search.found;
    return search.failures.count == 0 || FAIL(error, "cannot look for repositories in %s: %s",
                                              workspace, notes_list(pool, &search.failures));
}

/* Without its HEAD a folder is no repository. One named `.git` loses first that, then its name. */
static bool set_aside(Search *search, const NestedRepo *nested_repo) {
    SCOPED_POOL(local);
    const char *name = nested_repo->is_bare ? "HEAD" : ".git";
    const char *aside = pool_printf(local, "%s.untrusted", name);
    struct stat status;
    SCOPED_FD int folder = open_folder(search->root,
                                       nested_repo->is_bare ? nested_repo->path
                                                            : path_parent(local, nested_repo->path),
                                       S_IRWXU, &status);
    for (unsigned number = 2; folder >= 0 && has(folder, aside); number++)
        aside = pool_printf(local, "%s.untrusted-%u", name, number);
    if (folder >= 0 && renameat(folder, name, folder, aside) == 0)
        return true;
    add_failure(search, nested_repo->path);
    return false;
}

/* The deepest first, since disarming one renames what lies in it. */
bool nested_repos_disarm(Pool *pool, const char *workspace, const NestedRepos *known,
                         Strings *disarmed, Strings *notes, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int root = open(workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    Search search = {.pool = local, .root = root, .known = known};
    search_all(&search);
    for (size_t i = search.found.count; i-- > 0;) {
        const NestedRepo *nested_repo = &search.found.items[i];
        if (set_aside(&search, nested_repo) &&
            !(nested_repo->is_bare && same(path_name(nested_repo->path), ".git")))
            VEC_PUSH(pool, disarmed, pool_printf(pool, "%s", nested_repo->path));
    }
    if (disarmed->count > 0)
        notes_add(pool, notes,
                  "Git could run what it put in the repositories that it made, so their .git and "
                  "HEAD are renamed *.untrusted: %s.",
                  notes_list(local, disarmed));
    EACH (failure, search.failures)
        notes_add(pool, notes, "Run no git in or above this, which may still be armed: %s.",
                  *failure);
    return search.failures.count == 0 ||
           FAIL(error, "run no git in %s, since what the agent made there may still be armed: %s",
                workspace, notes_list(local, &search.failures));
}
