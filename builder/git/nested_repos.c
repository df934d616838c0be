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

static bool has_entry(int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_known(const NestedRepos *known, const NestedRepo *repo) {
    EACH (old, *known) {
        if (old->status.st_dev != repo->status.st_dev || old->status.st_ino != repo->status.st_ino)
            continue;
        /* A git folder is the same repository wherever it is moved. A `.git` file holds a path,
         * which may lead somewhere else from a new place. */
        if (S_ISDIR(repo->status.st_mode) || same(old->path, repo->path))
            return true;
    }
    return false;
}

/* Records a repository unless it is known, and returns whether to search inside it too. That is
 * needed only for one that the agent made, since it could not write in the user's. */
static bool add_repo(Search *search, const NestedRepo *repo) {
    if (search->known && is_known(search->known, repo))
        return false;
    VEC_PUSH(search->pool, &search->found, *repo);
    return search->known != NULL;
}

/* Opens a folder, and first adds the permissions `needed` if the folder is ours. An agent could
 * hide a repository in a folder that cannot be listed but can still be entered. */
static int open_folder(int root, const char *path, mode_t needed, struct stat *status) {
    SCOPED_POOL(local);
    SCOPED_FD int fd = fd_open_beneath(root, path, O_PATH | O_DIRECTORY);
    if (fd < 0 || fstat(fd, status) != 0)
        return -1;

    /* fchmod does not work on an O_PATH descriptor, but this path leads to the very same folder. */
    const char *pinned = pool_printf(local, "/proc/self/fd/%d", fd);
    const bool must_open_up = status->st_uid == geteuid() && (status->st_mode & needed) != needed;
    if (must_open_up && chmod(pinned, (status->st_mode & ALLPERMS) | needed) != 0)
        return -1;
    return open(pinned, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void close_listing(void *listing) {
    (void)closedir(listing);
}

static bool search_entry(Search *search, int folder, const char *parent,
                         const struct dirent *entry) {
    const char *name = entry->d_name;
    const bool is_git = same(name, ".git");
    const bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
    if (same(name, ".") || same(name, ".."))
        return true;
    if (!is_git && !may_be_folder)
        return true;

    NestedRepo repo = {0};
    if (fstatat(folder, name, &repo.status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    if (same(parent, "."))
        repo.path = pool_printf(search->pool, "%s", name);
    else
        repo.path = path_join(search->pool, parent, name);

    if (is_git && !add_repo(search, &repo))
        return true;
    if (S_ISDIR(repo.status.st_mode))
        VEC_PUSH(search->pool, &search->folders, repo.path);
    return true;
}

/* Git may take any folder with these entries for a repository, whatever its name. */
static bool looks_like_git_folder(int folder) {
    return has_entry(folder, "HEAD") &&
           (has_entry(folder, "objects") || has_entry(folder, "commondir"));
}

/* On failure the cause is in errno. */
static bool search_folder(Search *search, const char *path) {
    SCOPED_POOL(local);
    NestedRepo self = {.path = path, .is_bare = true};
    SCOPED_FD int fd = open_folder(search->root, path, S_IRUSR | S_IXUSR, &self.status);
    const bool is_ours = self.status.st_uid == geteuid();
    /* Another user's folder that is closed to us was closed to the agent too. */
    if (fd < 0)
        return errno == ENOENT || (errno == EACCES && !is_ours);
    if (looks_like_git_folder(fd) && !add_repo(search, &self))
        return true;

    DIR *listing = fdopendir(fd);
    if (!listing)
        return false;
    const int folder = fd_take(&fd); /* closedir will close it */
    pool_defer(local, close_listing, listing);
    for (;;) {
        errno = 0; /* only errno tells a failure of readdir from the end */
        const struct dirent *entry = readdir(listing);
        if (!entry)
            return errno == 0;
        const bool is_searched = search_entry(search, folder, path, entry);
        if (!is_searched && is_ours)
            add_failure(search, path);
    }
}

static void search_all(Search *search) {
    VEC_PUSH(search->pool, &search->folders, ".");
    for (size_t i = 0; i < search->folders.count; i++)
        if (!search_folder(search, search->folders.items[i]))
            add_failure(search, search->folders.items[i]);
}

bool nested_repos_find(Pool *pool, const char *workspace, NestedRepos *nested_repos, Error *error) {
    SCOPED_FD int root = open(workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    Search search = {.pool = pool, .root = root};
    search_all(&search);
    *nested_repos = search.found;
    if (search.failures.count > 0)
        return FAIL(error, "cannot look for repositories in %s: %s", workspace,
                    notes_list(pool, &search.failures));
    return true;
}

/* Renames `name` to the first of NAME.untrusted, NAME.untrusted-2 and so on that is free. */
static bool rename_untrusted(int folder, const char *name) {
    SCOPED_POOL(local);
    const char *new_name = pool_printf(local, "%s.untrusted", name);
    for (unsigned number = 2; has_entry(folder, new_name); number++)
        new_name = pool_printf(local, "%s.untrusted-%u", name, number);
    return renameat(folder, name, folder, new_name) == 0;
}

/* A bare repository has its HEAD renamed, without which git does not recognise it. A `.git` is
 * itself renamed. A folder named `.git` is found as both kinds, and so gets both. */
static bool disarm(Search *search, const NestedRepo *repo) {
    SCOPED_POOL(local);
    const char *name = repo->is_bare ? "HEAD" : ".git";
    const char *parent = repo->is_bare ? repo->path : path_parent(local, repo->path);
    struct stat status;
    SCOPED_FD int folder = open_folder(search->root, parent, S_IRWXU, &status);
    if (folder < 0 || !rename_untrusted(folder, name)) {
        add_failure(search, repo->path);
        return false;
    }
    return true;
}

bool nested_repos_disarm(Pool *pool, const char *workspace, const NestedRepos *known,
                         Strings *disarmed, Strings *notes, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int root = open(workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    Search search = {.pool = local, .root = root, .known = known};
    search_all(&search);

    /* The deepest go first, because renaming a repository changes the paths of all that lies
     * in it. */
    for (size_t i = search.found.count; i > 0; i--) {
        const NestedRepo *repo = &search.found.items[i - 1];
        if (!disarm(&search, repo))
            continue;
        const bool is_found_twice = repo->is_bare && same(path_name(repo->path), ".git");
        if (!is_found_twice)
            VEC_PUSH(pool, disarmed, pool_printf(pool, "%s", repo->path));
    }

    if (disarmed->count > 0)
        notes_add(pool, notes,
                  "Git could run what it put in the repositories that it made, so their .git and "
                  "HEAD are renamed *.untrusted: %s.",
                  notes_list(local, disarmed));
    EACH (failure, search.failures)
        notes_add(pool, notes, "Run no git in or above this, which may still be armed: %s.",
                  *failure);
    if (search.failures.count == 0)
        return true;
    return FAIL(error, "run no git in %s, since what the agent made there may still be armed: %s",
                workspace, notes_list(local, &search.failures));
}
