#include "base/file.h"

#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { READ_SIZE = 16 * 1024 };

void fd_close(int *fd) {
    const int saved = errno;
    /* Data that matters has been synced, which reports what a failed close would. */
    if (*fd >= 0)
        (void)close(*fd);
    *fd = -1;
    errno = saved;
}

int fd_take(int *fd) {
    const int taken = *fd;
    *fd = -1;
    return taken;
}

bool fd_open_pipe(int *reader, int *writer) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *reader = ends[0];
    *writer = ends[1];
    return true;
}

bool fd_reserve_standard(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const bool is_open = fcntl(fd, F_GETFD) >= 0;
        /* open takes the lowest free number, and all below `fd` are in use by now. */
        if (!is_open && open("/dev/null", O_RDONLY) != fd)
            return false;
    }
    return true;
}

bool fd_write(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN) /* an inherited descriptor may be non-blocking */
            (void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool fd_read(int fd, uint64_t limit, Buf *into) {
    for (uint64_t total = 0; total <= limit;) {
        const ssize_t size = read(fd, buf_reserve(into, READ_SIZE), READ_SIZE);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0) {
            buf_set_size(into, into->size); /* which puts the NUL in place */
            return size == 0;
        }
        buf_set_size(into, into->size + (size_t)size);
        total += (uint64_t)size;
    }
    errno = EFBIG;
    return false;
}

int fd_open_beneath(int root, const char *path, int flags) {
    const struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC),
                                 .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

static void unpin(void *fd) {
    fd_close(fd);
}

bool file_pin(Pool *pool, const char *real, const char **pinned, Error *error) {
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    int *fd = POOL_NEW(pool, int);
    *fd = (int)syscall(SYS_openat2, AT_FDCWD, real, &how, sizeof how);
    pool_defer(pool, unpin, fd);
    *pinned = pool_printf(pool, "/proc/self/fd/%d", *fd);
    if (*fd < 0)
        return FAIL_ERRNO(error, "cannot open %s", real);
    return true;
}

bool file_open(const char *path, int *fd, Error *error) {
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    SCOPED_FD int opened = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (opened < 0 || fstat(opened, &status) != 0)
        return FAIL_ERRNO(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "%s is not a regular file", path);
    *fd = fd_take(&opened);
    return true;
}

bool file_read(Pool *pool, const char *path, uint64_t limit, Buf *content, Error *error) {
    SCOPED_FD int fd = -1;
    Buf bytes = buf_new(pool);
    if (!file_open(path, &fd, error))
        return false;
    if (!fd_read(fd, limit, &bytes)) {
        if (errno == EFBIG)
            return FAIL(error, "%s is larger than the limit of %" PRIu64 " MiB", path, limit / MIB);
        return FAIL_ERRNO(error, "cannot read %s", path);
    }
    *content = bytes;
    return true;
}

bool file_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 || errno != ENOENT;
}

int64_t file_change_time(const struct stat *status) {
    return status->st_ctim.tv_sec * INT64_C(1000000000) + status->st_ctim.tv_nsec;
}

bool file_create(const char *path, const void *bytes, size_t size, mode_t mode, Error *error) {
    SCOPED_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 || !fd_write(fd, bytes, size))
        return FAIL_ERRNO(error, "cannot write %s", path);
    return true;
}

bool file_sync(const char *path, Error *error) {
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fsync(fd) != 0)
        return FAIL_ERRNO(error, "cannot sync %s", path);
    return true;
}

bool folder_make(const char *path, mode_t mode, Error *error) {
    SCOPED_POOL(local);
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return true;
    const char *parent = path_parent(local, path);
    if (errno == ENOENT && !same(parent, path)) {
        if (!folder_make(parent, mode, error))
            return false;
        if (mkdir(path, mode) == 0 || errno == EEXIST)
            return true;
    }
    return FAIL_ERRNO(error, "cannot make the folder %s", path);
}

/* `block` is what getdents64 has filled. */
static void add_entry_names(Pool *pool, const char *block, size_t size, Strings *names) {
    for (size_t at = 0; at < size;) {
        const struct dirent64 *entry = (const void *)(block + at);
        if (!same(entry->d_name, ".") && !same(entry->d_name, ".."))
            VEC_PUSH(pool, names, pool_copy(pool, entry->d_name, strlen(entry->d_name)));
        at += entry->d_reclen;
    }
}

bool folder_list(Pool *pool, int folder, size_t most, Strings *names) {
    _Alignas(struct dirent64) char block[READ_SIZE];
    Strings found = {0};
    for (;;) {
        const ssize_t size = getdents64(folder, block, sizeof block);
        if (size < 0)
            return false;
        if (size == 0)
            break;
        add_entry_names(pool, block, (size_t)size, &found);
        if (found.count > most) {
            errno = E2BIG;
            return false;
        }
    }
    *names = found;
    return true;
}

static void abandon_draft(void *thing) {
    Draft *draft = thing;
    fd_close(&draft->fd);
    if (draft->temporary)
        (void)unlink(draft->temporary);
}

bool draft_start(Pool *pool, const char *path, mode_t mode, Draft **draft, Error *error) {
    uint64_t nonce = 0;
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
        return FAIL_ERRNO(error, "cannot get random bytes");

    /* The draft lies beside its final path, since rename and link work only within a
     * file system. */
    Draft *started = POOL_NEW(pool, Draft);
    started->path = path;
    started->temporary = pool_printf(pool, "%s/.warrant-%" PRIx64, path_parent(pool, path), nonce);
    started->fd = open(started->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (started->fd < 0)
        return FAIL_ERRNO(error, "cannot write %s", path);
    pool_defer(pool, abandon_draft, started);
    *draft = started;
    return true;
}

static bool put_in_place(const Draft *draft, DraftMode mode) {
    if (mode == DRAFT_REPLACE)
        return rename(draft->temporary, draft->path) == 0;
    /* Unlike rename, link never replaces a file. */
    return link(draft->temporary, draft->path) == 0 || errno == EEXIST;
}

bool draft_finish(Draft *draft, DraftMode mode, Error *error) {
    SCOPED_POOL(local);
    /* The bytes reach the disk before the name does, so that a crash leaves no partial file. */
    if (fsync(draft->fd) != 0)
        return FAIL_ERRNO(error, "cannot write %s", draft->path);
    if (!put_in_place(draft, mode))
        return FAIL_ERRNO(error, "cannot write %s", draft->path);
    return file_sync(path_parent(local, draft->path), error);
}

bool file_save(const char *path, const Buf *content, mode_t permissions, DraftMode mode,
               Error *error) {
    SCOPED_POOL(local);
    Draft *draft = NULL;
    if (!draft_start(local, path, permissions, &draft, error))
        return false;
    if (!fd_write(draft->fd, content->data, content->size))
        return FAIL_ERRNO(error, "cannot write %s", path);
    return draft_finish(draft, mode, error);
}

static bool add_bytes(void *buf, const void *bytes, size_t size, Error *error) {
    (void)error;
    buf_add(buf, bytes, size);
    return true;
}

Sink sink_into(Buf *bytes) {
    return (Sink){.write = add_bytes, .context = bytes};
}
