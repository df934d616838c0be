#include "ledger/object_store.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "ledger/line_endings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define LARGEST_OBJECT (2 * GIB)

const char *store_path(Pool *pool, const Store *store, const char *kind, const Digest *digest) {
    return pool_printf(pool, "%s/%s/%.2s/%s", store->path, kind, digest_hex(digest),
                       digest_hex(digest));
}

static void release_lock(void *lock) {
    fd_close(lock);
}

bool store_hold(Store *store, Hold hold, Error *error) {
    const char *path = path_join(store->pool, store->path, "store.lock");
    int *lock = POOL_NEW(store->pool, int);

    if (!folder_make(store->path, 0700, error))
        return false;
    *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    pool_defer(store->pool, release_lock, lock);
    if (*lock < 0)
        return FAIL_ERRNO(error, "cannot lock %s", path);
    if (flock(*lock, hold == HOLD_TO_ADD ? LOCK_SH : LOCK_EX) != 0)
        return FAIL_ERRNO(error, "cannot lock %s", path);
    return true;
}

static const char *waiting_path(Pool *pool, const Store *store, size_t place) {
    return pool_printf(pool, "%s/%zu", store->scratch, place);
}

bool store_stage(Store *store, const char *path, int *fd, Error *error) {
    SCOPED_POOL(local);
    if (!store->scratch && !temp_folder_make(store->pool, path_join(local, store->path, "tmp"),
                                             &store->scratch, error))
        return false;
    *fd = open(waiting_path(local, store, store->waiting.count),
               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (*fd < 0)
        return FAIL_ERRNO(error, "cannot write in %s", store->path);
    char *kept = pool_printf(store->pool, "%s", path);
    VEC_PUSH(store->pool, &store->waiting, kept);
    map_put(store->pool, &store->staged, kept, kept);
    return true;
}

bool store_fill(const Store *store, int fd, const void *bytes, size_t size, Error *error) {
    if (!fd_write(fd, bytes, size))
        return FAIL_ERRNO(error, "cannot write in %s", store->path);

    /* Only a hint: with the writing under way, the first sync of the commit covers nearly all. */
    (void)sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return true;
}

bool store_is_staged(const Store *store, const char *path) {
    return map_get(&store->staged, path) != NULL;
}

bool store_commit(Store *store, Error *error) {
    SCOPED_POOL(local);
    Map seen = {0};
    Strings folders = {0};

    /* Sync the contents before any rename, or a crash could leave a name with only part of them. */
    for (size_t i = 0; i < store->waiting.count; i++)
        if (!file_sync(waiting_path(local, store, i), error))
            return false;
    for (size_t i = 0; i < store->waiting.count; i++) {
        const char *path = store->waiting.items[i];
        const char *folder = path_parent(local, path);
        if (!folder_make(folder, 0777, error))
            return false;
        if (rename(waiting_path(local, store, i), path) != 0)
            return FAIL_ERRNO(error, "cannot write %s", path);

        /* The file's folder may be new, and so may its parents up to the store's own. */
        while (path_within(folder, store->path)) {
            if (!map_add(local, &seen, folder))
                break;
            VEC_PUSH(local, &folders, folder);
            folder = path_parent(local, folder);
        }
    }
    store->waiting.count = 0;

    /* A new name survives a crash only once its folder is synced. */
    EACH (folder, folders)
        if (!file_sync(*folder, error))
            return false;
    return true;
}

bool store_put_stream(Store *store, const Digest *digest, int *fd, Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, "objects", digest);

    *fd = -1;
    if (store->touched)
        VEC_PUSH(store->pool, store->touched, *digest);
    if (store_is_staged(store, path))
        return true;

    /* An existing copy is hashed, not just found, so that a damaged one is replaced. */
    if (store_check(store, digest, error))
        return true;
    return store_stage(store, path, fd, error);
}

bool store_put(Store *store, const void *bytes, size_t size, Digest *digest, Error *error) {
    SCOPED_FD int fd = -1;
    *digest = digest_of(bytes, size);
    if (!store_put_stream(store, digest, &fd, error))
        return false;
    if (fd < 0)
        return true;
    return store_fill(store, fd, bytes, size, error);
}

bool store_damaged(const char *path, Error *error) {
    if (!file_exists(path))
        error_set(error, "%s is missing", path);
    else if (line_endings_explain(path))
        error_set(error,
                  "%s was altered: git (core.autocrlf) or an editor has converted its line endings "
                  "between LF and CRLF, and converting them back mends it",
                  path);
    else
        error_set(error, "%s was altered", path);
    error->damage = true;
    return false;
}

bool store_unreadable(const char *path, Error *error) {
    if (file_exists(path))
        return false;
    return store_damaged(path, error);
}

bool store_get(Pool *pool, const Store *store, const Digest *digest, Buf *bytes, Error *error) {
    const char *path = store_path(pool, store, "objects", digest);
    if (!file_read(pool, path, LARGEST_OBJECT, bytes, error))
        return store_unreadable(path, error);
    const Digest found = digest_of(bytes->data, bytes->size);
    if (!digest_equal(&found, digest))
        return store_damaged(path, error);
    return true;
}

bool store_get_json(Pool *pool, const Store *store, const Digest *digest, json_t **value,
                    Error *error) {
    SCOPED_POOL(local);
    Buf bytes;
    if (!store_get(local, store, digest, &bytes, error))
        return false;
    if (json_read_canonical(pool, bytes.data, bytes.size, value, error))
        return true;
    error->damage = true;
    return FAIL_WITHIN(error, "%s", store_path(local, store, "objects", digest));
}

bool store_size(const Store *store, const Digest *digest, uint64_t *size, Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, "objects", digest);
    struct stat status;
    if (stat(path, &status) != 0)
        return store_damaged(path, error);
    *size = (uint64_t)status.st_size;
    return true;
}

bool store_check(const Store *store, const Digest *digest, Error *error) {
    return store_read(store, digest, (Sink){0}, error);
}

bool store_read(const Store *store, const Digest *digest, Sink sink, Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, "objects", digest);
    Digest found;
    if (!digest_of_file(path, sink, &found, error))
        return store_unreadable(path, error);
    if (!digest_equal(&found, digest))
        return store_damaged(path, error);
    return true;
}

bool store_list(Pool *pool, const Store *store, Digests *objects, Error *error) {
    enum { GROUPS = 256 };
    *objects = (Digests){0};
    for (unsigned group = 0; group < GROUPS; group++) {
        SCOPED_POOL(local);
        const char *path = pool_printf(local, "%s/objects/%02x", store->path, group);
        SCOPED_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        Strings names = {0};
        Digest digest;
        if (folder < 0 && errno == ENOENT)
            continue;
        if (folder < 0 || !folder_list(local, folder, SIZE_MAX, &names))
            return FAIL_ERRNO(error, "cannot list %s", path);
        EACH (name, names)
            if (digest_parse_typed(*name, &digest))
                VEC_PUSH(pool, objects, digest);
    }
    return true;
}
