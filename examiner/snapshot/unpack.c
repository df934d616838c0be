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
    int folder; /* the latest file's folder, kept open because files come sorted */
    Buf folder_path;
    int file;
    const char *file_path;
    mode_t umask;
};

static bool cannot_write(const Unpacker *unpacker, const char *path, Error *error) {
    return FAIL_ERRNO(error, "cannot write %s/%s", unpacker->path, path);
}

static bool set_owner(const Unpacker *unpacker, int folder, const char *name) {
    if (unpacker->owner == UNPACK_OWN)
        return true;
    return fchownat(folder, name, unpacker->owner, unpacker->owner, AT_SYMLINK_NOFOLLOW) == 0;
}

/* The mode is set in a separate step, so that the umask does not affect it. */
static bool make_folder(const Unpacker *unpacker, int parent, const char *name) {
    if (mkdirat(parent, name, 0700) != 0)
        return false;
    if (fchmodat(parent, name, unpacker->folder_mode, 0) != 0)
        return false;
    return set_owner(unpacker, parent, name);
}

static void close_all(void *opaque) {
    Unpacker *unpacker = opaque;
    fd_close(&unpacker->file);
    fd_close(&unpacker->folder);
    fd_close(&unpacker->root);
}

bool unpack_start(Pool *pool, const char *path, uid_t owner, mode_t folder_mode,
                  Unpacker **unpacker, Error *error) {
    /* The umask can be read only by setting it. */
    const mode_t mask = umask(022);
    (void)umask(mask);

    Unpacker *started = POOL_NEW(pool, Unpacker);
    *started = (Unpacker){.path = path,
                          .owner = owner,
                          .folder_mode = folder_mode,
                          .root = -1,
                          .folder = -1,
                          .folder_path = buf_new(pool),
                          .file = -1,
                          .file_path = "",
                          .umask = mask};
    pool_defer(pool, close_all, started);
    if (make_folder(started, AT_FDCWD, path) || errno == EEXIST)
        started->root = open(path, OPEN_FOLDER);
    if (started->root < 0)
        return FAIL_ERRNO(error, "cannot make the folder %s", path);

    *unpacker = started;
    return true;
}

static int open_or_make_folder(const Unpacker *unpacker, int parent, const char *name) {
    const int folder = fd_open_beneath(parent, name, OPEN_FOLDER);
    if (folder >= 0 || errno != ENOENT)
        return folder;
    /* EEXIST is fine: another thread's unpacker has just made the folder. */
    if (!make_folder(unpacker, parent, name) && errno != EEXIST)
        return -1;
    return fd_open_beneath(parent, name, OPEN_FOLDER);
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
        if (at < 0)
            break;
        const int next = open_or_make_folder(unpacker, at, *name);
        fd_close(&at);
        at = next;
    }
    unpacker->folder = fd_take(&at);
    buf_set_size(&unpacker->folder_path, 0);
    buf_puts(&unpacker->folder_path, parent);
    return unpacker->folder >= 0;
}

static bool set_up_new_file(const Unpacker *unpacker, mode_t mode) {
    const bool umask_removed_bits = (mode & unpacker->umask) != 0;
    if (umask_removed_bits && fchmod(unpacker->file, mode) != 0)
        return false;
    if (unpacker->owner == UNPACK_OWN)
        return true;
    return fchown(unpacker->file, unpacker->owner, unpacker->owner) == 0;
}

static bool open_file(Unpacker *unpacker, const TreeFile *file, const char *name) {
    const int flags = O_WRONLY | O_NOFOLLOW | O_CLOEXEC;
    const mode_t mode = file->kind == FILE_EXECUTABLE ? 0755 : 0644;
    unpacker->file = openat(unpacker->folder, name, flags | O_CREAT | O_EXCL, mode);
    if (unpacker->file >= 0)
        return set_up_new_file(unpacker, mode);
    if (errno != EEXIST)
        return false;

    /* No O_TRUNC: the file's other parts may be up to date, or being written by other threads. */
    unpacker->file = openat(unpacker->folder, name, flags);
    if (unpacker->file < 0)
        return false;
    if (ftruncate(unpacker->file, (off_t)file->size) != 0)
        return false;
    return fchmod(unpacker->file, mode) == 0;
}

static bool make_link(Unpacker *unpacker, const TreeFile *file, const char *name) {
    if (unlinkat(unpacker->folder, name, 0) != 0 && errno != ENOENT)
        return false;
    if (symlinkat(file->target, unpacker->folder, name) != 0)
        return false;
    return set_owner(unpacker, unpacker->folder, name);
}

static bool create_entry(Unpacker *unpacker, const TreeFile *file) {
    if (!enter_parent(unpacker, file->path))
        return false;
    if (file->kind == FILE_LINK)
        return make_link(unpacker, file, path_name(file->path));
    return open_file(unpacker, file, path_name(file->path));
}

bool unpack_begin(Unpacker *unpacker, const TreeFile *file, uint64_t offset, Error *error) {
    unpacker->file_path = file->path;
    if (!create_entry(unpacker, file))
        return cannot_write(unpacker, file->path, error);
    if (offset > 0 && lseek(unpacker->file, (off_t)offset, SEEK_SET) < 0)
        return cannot_write(unpacker, file->path, error);
    return true;
}

static bool write_content(void *context, const void *bytes, size_t size, Error *error) {
    const Unpacker *unpacker = context;
    if (!fd_write(unpacker->file, bytes, size))
        return cannot_write(unpacker, unpacker->file_path, error);
    return true;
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
    const bool is_link = file < 0;
    if (!is_link && futimens(file, times) != 0)
        return cannot_write(unpacker, unpacker->file_path, error);
    return true;
}

bool unpack_hard_link(Unpacker *unpacker, const char *source, const char *path, Error *error) {
    if (!enter_parent(unpacker, path))
        return cannot_write(unpacker, path, error);
    if (linkat(AT_FDCWD, source, unpacker->folder, path_name(path), 0) != 0)
        return cannot_write(unpacker, path, error);
    return true;
}

bool unpack_remove(Unpacker *unpacker, const char *path, Error *error) {
    SCOPED_POOL(local);
    /* The folder that is kept open may be about to go. */
    fd_close(&unpacker->folder);
    for (const char *current = path; !same(current, "."); current = path_parent(local, current)) {
        SCOPED_FD int parent =
            fd_open_beneath(unpacker->root, path_parent(local, current), OPEN_FOLDER);
        if (parent < 0)
            return cannot_write(unpacker, current, error);
        const int flags = current == path ? 0 : AT_REMOVEDIR;
        if (unlinkat(parent, path_name(current), flags) == 0)
            continue;
        if (errno == ENOTEMPTY)
            return true;
        return cannot_write(unpacker, current, error);
    }
    return true;
}

bool unpack_file(Unpacker *unpacker, const char *path, FileKind kind, const Buf *content,
                 Error *error) {
    const TreeFile file = {
        .path = path, .target = content->data, .size = content->size, .kind = kind};
    const Sink sink = unpack_sink(unpacker);
    if (!unpack_begin(unpacker, &file, 0, error))
        return false;
    if (!sink.write(sink.context, content->data, content->size, error))
        return false;
    return unpack_end(unpacker, error);
}
