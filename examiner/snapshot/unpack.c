#include "examiner/snapshot/unpack.h"

#include "base/path.h"
#include "examiner/snapshot/tar.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDER = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

struct Unpacker {
    const char *path;
    uid_t owner;
    mode_t folder_mode;
    int root;
    int folder; /* the latest one, since files come sorted */
    Buf folder_path;
    int file;
    const char *file_path;
    mode_t umask;
};

static bool cannot_write(const Unpacker *unpacker, const char *path, Error *error) {
    return FAIL_ERRNO(error, "cannot write %s/%s", unpacker->path, path);
}

static bool give_away(const Unpacker *unpacker, int folder, const char *name) {
    return unpacker->owner == UNPACK_OWN ||
           fchownat(folder, name, unpacker->owner, unpacker->owner, AT_SYMLINK_NOFOLLOW) == 0;
}

/* The mode is set apart from mkdir, so that the umask has no say. */
static bool make_folder(const Unpacker *unpacker, int parent, const char *name) {
    return mkdirat(parent, name, 0700) == 0 &&
           fchmodat(parent, name, unpacker->folder_mode, 0) == 0 &&
           give_away(unpacker, parent, name);
}

static void close_all(void *thing) {
    Unpacker *unpacker = thing;
    fd_close(&unpacker->file);
    fd_close(&unpacker->folder);
    fd_close(&unpacker->root);
}

bool unpack_start(Pool *pool, const char *path, uid_t owner, mode_t folder_mode,
                  Unpacker **unpacker, Error *error) {
    Unpacker *started = POOL_NEW(pool, Unpacker);
    *started = (Unpacker){path, owner, folder_mode, -1, -1, buf_new(pool), -1, "", umask(022)};
    (void)umask(started->umask);
    pool_defer(pool, close_all, started);
    if (make_folder(started, AT_FDCWD, path) || errno == EEXIST)
        started->root = open(path, OPEN_FOLDER);
    if (started->root < 0)
        return FAIL_ERRNO(error, "cannot make the folder %s", path);
    *unpacker = started;
    return true;
}

/* Opens the folder that is to hold `path`, making what is missing of it. */
static bool enter_parent(Unpacker *unpacker, const char *path) {
    SCOPED_POOL(local);
    const char *parent = path_parent(local, path);
    if (unpacker->folder >= 0 && same(parent, unpacker->folder_path.data))
        return true;
    fd_close(&unpacker->folder);
    const Strings names = strings_split(local, parent, '/');
    SCOPED_FD int at = fcntl(unpacker->root, F_DUPFD_CLOEXEC, 0);
    EACH (name, names) {
        int next = at < 0 ? -1 : fd_open_beneath(at, *name, OPEN_FOLDER);
        if (next < 0 && errno == ENOENT && (make_folder(unpacker, at, *name) || errno == EEXIST))
            next = fd_open_beneath(at, *name, OPEN_FOLDER);
        fd_close(&at);
        at = next;
    }
    unpacker->folder = fd_take(&at);
    buf_set_size(&unpacker->folder_path, 0);
    buf_puts(&unpacker->folder_path, parent);
    return unpacker->folder >= 0;
}

static bool open_file(Unpacker *unpacker, const TreeFile *file, const char *name) {
    const int flags = O_WRONLY | O_NOFOLLOW | O_CLOEXEC;
    const mode_t mode = file->kind == FILE_EXECUTABLE ? 0755 : 0644;
    unpacker->file = openat(unpacker->folder, name, flags | O_CREAT | O_EXCL, mode);
    if (unpacker->file >= 0)
        return ((mode & unpacker->umask) == 0 || fchmod(unpacker->file, mode) == 0) &&
               (unpacker->owner == UNPACK_OWN ||
                fchown(unpacker->file, unpacker->owner, unpacker->owner) == 0);
    if (errno == EEXIST)
        unpacker->file = openat(unpacker->folder, name, flags);
    return unpacker->file >= 0 && ftruncate(unpacker->file, (off_t)file->size) == 0 &&
           fchmod(unpacker->file, mode) == 0;
}

static bool make_link(Unpacker *unpacker, const TreeFile *file, const char *name) {
    return (unlinkat(unpacker->folder, name, 0) == 0 || errno == ENOENT) &&
           symlinkat(file->target, unpacker->folder, name) == 0 &&
           give_away(unpacker, unpacker->folder, name);
}

bool unpack_begin(Unpacker *unpacker, const TreeFile *file, uint64_t offset, Error *error) {
    const char *name = path_name(file->path);
    unpacker->file_path = file->path;
    return (enter_parent(unpacker, file->path) &&
            (file->kind == FILE_LINK ? make_link : open_file)(unpacker, file, name) &&
            (offset == 0 || lseek(unpacker->file, (off_t)offset, SEEK_SET) >= 0)) ||
           cannot_write(unpacker, file->path, error);
}

static bool write_content(void *context, const void *bytes, size_t size, Error *error) {
    const Unpacker *unpacker = context;
    return fd_write(unpacker->file, bytes, size) ||
           cannot_write(unpacker, unpacker->file_path, error);
}

Sink unpack_sink(Unpacker *unpacker) {
    return (Sink){write_content, unpacker};
}

bool unpack_end(Unpacker *unpacker, Error *error) {
    return unpack_end_at(unpacker, TAR_TIME, error);
}

bool unpack_end_at(Unpacker *unpacker, time_t time, Error *error) {
    const struct timespec times[] = {{.tv_sec = time}, {.tv_sec = time}};
    SCOPED_FD int file = fd_take(&unpacker->file);
    return file < 0 || futimens(file, times) == 0 ||
           cannot_write(unpacker, unpacker->file_path, error);
}

bool unpack_hard_link(Unpacker *unpacker, const char *source, const char *path, Error *error) {
    return (enter_parent(unpacker, path) &&
            linkat(AT_FDCWD, source, unpacker->folder, path_name(path), 0) == 0) ||
           cannot_write(unpacker, path, error);
}

bool unpack_remove(Unpacker *unpacker, const char *path, Error *error) {
    SCOPED_POOL(local);
    fd_close(&unpacker->folder);
    for (const char *doomed = path; !same(doomed, "."); doomed = path_parent(local, doomed)) {
        SCOPED_FD int parent =
            fd_open_beneath(unpacker->root, path_parent(local, doomed), OPEN_FOLDER);
        if (parent < 0 ||
            unlinkat(parent, path_name(doomed), doomed == path ? 0 : AT_REMOVEDIR) != 0)
            return errno == ENOTEMPTY || cannot_write(unpacker, doomed, error);
    }
    return true;
}

bool unpack_file(Unpacker *unpacker, const char *path, FileKind kind, const Buf *content,
                 Error *error) {
    const TreeFile file = {
        .path = path, .target = content->data, .size = content->size, .kind = kind};
    const Sink sink = unpack_sink(unpacker);
    return unpack_begin(unpacker, &file, 0, error) &&
           sink.write(sink.context, content->data, content->size, error) &&
           unpack_end(unpacker, error);
}
