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
    *started = (Unpacker){path, owner, folder_mode, -1, -1, buf_new(pool), -1, ""};
    pool_defer(pool, close_all, started);
    if (make_folder(started, AT_FDCWD, path))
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
        if (at < 0 || (!make_folder(unpacker, at, *name) && errno != EEXIST))
            return false;
        const int next = fd_open_beneath(at, *name, OPEN_FOLDER);
        fd_close(&at);
        at = next;
    }
    unpacker->folder = fd_take(&at);
    buf_set_size(&unpacker->folder_path, 0);
    buf_puts(&unpacker->folder_path, parent);
    return unpacker->folder >= 0;
}

bool unpack_begin(Unpacker *unpacker, const TreeFile *file, Error *error) {
    const char *name = path_name(file->path);
    bool made = enter_parent(unpacker, file->path);
    unpacker->file_path = file->path;
    if (made && file->kind == FILE_LINK) {
        made = symlinkat(file->target, unpacker->folder, name) == 0;
    } else if (made) {
        unpacker->file =
            openat(unpacker->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        made = unpacker->file >= 0 &&
               fchmod(unpacker->file, file->kind == FILE_EXECUTABLE ? 0755 : 0644) == 0;
    }
    return (made && give_away(unpacker, unpacker->folder, name)) ||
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
    static const struct timespec TIMES[] = {{.tv_sec = TAR_TIME}, {.tv_sec = TAR_TIME}};
    SCOPED_FD int file = fd_take(&unpacker->file);
    return file < 0 || futimens(file, TIMES) == 0 ||
           cannot_write(unpacker, unpacker->file_path, error);
}

bool unpack_hard_link(Unpacker *unpacker, const char *source, const char *path, Error *error) {
    return (enter_parent(unpacker, path) &&
            linkat(AT_FDCWD, source, unpacker->folder, path_name(path), 0) == 0) ||
           cannot_write(unpacker, path, error);
}

bool unpack_copy(const char *from, const char *to, Error *error) {
    SCOPED_POOL(local);
    const Ignore nothing = {0};
    Tree *tree = NULL;
    Unpacker *unpacker = NULL;
    if (!tree_list(local, from, &nothing, &tree, error) ||
        !unpack_start(local, to, UNPACK_OWN, 0755, &unpacker, error))
        return false;
    EACH (file, tree->files)
        if (!unpack_begin(unpacker, file, error) ||
            (file->kind != FILE_LINK && !tree_read(tree, file, unpack_sink(unpacker), error)) ||
            !unpack_end(unpacker, error))
            return false;
    return true;
}
