#include "policy/edit/file_edits.h"

#include "base/path.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_FILE (4 * MIB)

bool edits_open(Pool *pool, Edits *edits, const char *path, mode_t mode, FileEdit **edit,
                Error *error) {
    FileEdit *opened = POOL_NEW(pool, FileEdit);
    struct stat status;
    *opened = (FileEdit){
        .path = path, .is_new = !file_exists(path), .before = buf_new(pool), .mode = mode};
    if (!opened->is_new) {
        if (!file_read(pool, path, LARGEST_FILE, &opened->before, error))
            return false;
        if (stat(path, &status) != 0 || access(path, W_OK) != 0)
            return FAIL_ERRNO(error, "cannot change %s", path);
        opened->mode = status.st_mode & ACCESSPERMS;
        opened->owner = status.st_uid;
        opened->group = status.st_gid;
    }
    opened->after = opened->before;
    VEC_PUSH(pool, &edits->files, opened);
    *edit = opened;
    return true;
}

static bool check_unchanged(const FileEdit *edit, Error *error) {
    SCOPED_POOL(local);
    Buf now;
    if (!file_read(local, edit->path, LARGEST_FILE, &now, error))
        return false;
    if (now.size != edit->before.size || memcmp(now.data, edit->before.data, now.size) != 0)
        return FAIL(error, "%s was changed meanwhile", edit->path);
    return true;
}

/* Makes `folder` and those above it. For a file that others may not read, they are private too. */
static bool make_folders(Pool *pool, Edits *edits, const char *folder, mode_t file_mode,
                         Error *error) {
    if (file_exists(folder))
        return true;
    if (!make_folders(pool, edits, path_parent(pool, folder), file_mode, error))
        return false;
    const mode_t mode = (file_mode & S_IROTH) ? ACCESSPERMS : S_IRWXU;
    if (mkdir(folder, mode) != 0)
        return FAIL_ERRNO(error, "cannot make %s", folder);
    VEC_PUSH(pool, &edits->folders, folder);
    return true;
}

/* Keeps as much of the ownership as we may. Only root can give a file to another user, and others
 * can give it only to a group that they are in. */
static bool keep_ownership(int fd, const FileEdit *edit) {
    if (fchown(fd, edit->owner, edit->group) == 0)
        return true;
    if (fchown(fd, (uid_t)-1, edit->group) == 0)
        return true;
    return errno == EPERM || errno == EINVAL;
}

static bool replace_file(const FileEdit *edit, const Buf *content, Error *error) {
    SCOPED_POOL(local);
    Draft *draft = NULL;
    if (!draft_start(local, edit->path, edit->mode, &draft, error))
        return false;
    if (!keep_ownership(draft->fd, edit))
        return FAIL_ERRNO(error, "cannot keep the owner of %s", edit->path);
    /* Set the mode again, since the umask has narrowed it. */
    if (fchmod(draft->fd, edit->mode) != 0)
        return FAIL_ERRNO(error, "cannot write %s", edit->path);
    if (!fd_write(draft->fd, content->data, content->size))
        return FAIL_ERRNO(error, "cannot write %s", edit->path);
    return draft_finish(draft, DRAFT_REPLACE, error);
}

static bool write_one(Pool *pool, Edits *edits, const FileEdit *edit, Error *error) {
    if (!edit->is_new) {
        if (!check_unchanged(edit, error))
            return false;
        return replace_file(edit, &edit->after, error);
    }
    if (file_exists(edit->path))
        return FAIL(error, "%s was made meanwhile", edit->path);
    if (!make_folders(pool, edits, path_parent(pool, edit->path), edit->mode, error))
        return false;
    return file_save(edit->path, &edit->after, edit->mode, DRAFT_KEEP_EXISTING, error);
}

bool edits_write(Pool *pool, Edits *edits, Error *error) {
    for (; edits->written < edits->files.count; edits->written++)
        if (!write_one(pool, edits, edits->files.items[edits->written], error))
            return false;
    return true;
}

/* Goes on after a failure, so that as much as possible is undone. */
bool edits_undo(Edits *edits, Error *error) {
    bool is_undone = true;
    while (edits->written > 0) {
        edits->written--;
        const FileEdit *edit = edits->files.items[edits->written];
        if (!edit->is_new)
            is_undone &= replace_file(edit, &edit->before, error);
        else if (unlink(edit->path) != 0)
            is_undone = FAIL_ERRNO(error, "cannot remove %s", edit->path);
    }
    while (edits->folders.count > 0) {
        edits->folders.count--;
        const char *folder = edits->folders.items[edits->folders.count];
        if (rmdir(folder) != 0)
            is_undone = FAIL_ERRNO(error, "cannot remove %s", folder);
    }
    return is_undone;
}
