#include "extras/records/program/layout.h"

#include "base/ijson.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

const char *layout_stem(Pool *pool, const char *name) {
    const char *dot = strrchr(name, '.');
    if (!dot || !same(dot, LAYOUT_SUFFIX))
        return NULL;
    return pool_copy(pool, name, (size_t)(dot - name));
}

static bool has(int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* A project may have a folder "records" of its own, so the names of the files in it decide. */
static bool holds_records(int folder) {
    SCOPED_POOL(local);
    SCOPED_FD int records = fd_open_beneath(folder, LAYOUT_RECORDS, O_RDONLY | O_DIRECTORY);
    Strings names = {0};
    if (records < 0)
        return false;
    if (!folder_list(local, records, LAYOUT_MOST_RECORDS, &names))
        return true;
    EACH (name, names) {
        const char *stem = layout_stem(local, *name);
        if (stem && ijson_is_hash(stem))
            return true;
    }
    return false;
}

static bool is_store_or_empty(int folder) {
    SCOPED_POOL(local);
    Strings names = {0};
    if (has(folder, LAYOUT_RECORDS) && has(folder, LAYOUT_BLOBS))
        return true;
    if (holds_records(folder))
        return true;
    /* With a limit of 0 names, only an empty folder can be listed. */
    return folder_list(local, folder, 0, &names);
}

bool layout_is_nested(const char *folder, LayoutUse use, bool *is_nested, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const char *real = NULL;
    *is_nested = false;
    if (fd < 0 && errno == ENOENT && use == LAYOUT_TO_WRITE)
        return true;
    if (fd < 0)
        return FAIL_ERRNO(error, "cannot open %s", folder);
    if (!path_resolve(local, folder, &real, error))
        return false;
    if (same(path_name(real), LAYOUT_STORE))
        return true;
    if (!has(fd, LAYOUT_STORE)) {
        *is_nested = use == LAYOUT_TO_WRITE && !is_store_or_empty(fd);
        return true;
    }
    /* Otherwise an empty store, put inside a forged one, would be verified in its place. */
    if (holds_records(fd))
        return FAIL(error, "%s is a store, and holds another in " LAYOUT_STORE, folder);
    *is_nested = true;
    return true;
}

int layout_open(int folder, const char *name, uint64_t *size) {
    struct stat status;
    SCOPED_FD int fd = -1;
    /* Looked at first, since to open a device can already be to use it. */
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return -1;
    if (S_ISREG(status.st_mode)) {
        fd = fd_open_beneath(folder, name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
        if (fd < 0)
            return -1;
        /* The file may have been swapped since the first look. */
        if (fstat(fd, &status) != 0)
            return -1;
    }
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISLNK(status.st_mode) ? ELOOP : EINVAL;
        return -1;
    }
    *size = (uint64_t)status.st_size;
    return fd_take(&fd);
}

bool layout_read(Pool *pool, int folder, const char *name, uint64_t limit, Buf *bytes,
                 Error *error) {
    uint64_t size = 0;
    SCOPED_FD int fd = layout_open(folder, name, &size);
    if (fd < 0 && (errno == ELOOP || errno == EINVAL))
        return FAIL(error, "it is not a regular file");
    if (size > limit)
        return FAIL(error, "it is larger than the limit of %" PRIu64 " MiB", limit / MIB);
    if (fd < 0)
        return FAIL_ERRNO(error, "it cannot be read");

    *bytes = buf_new(pool);
    if (!fd_read(fd, size, bytes))
        return FAIL_ERRNO(error, "it cannot be read");
    return true;
}
