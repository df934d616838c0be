/* Changes to several files that are made together, or not at all.
 *
 * Call edits_open for each file and set its `after`, then edits_write. If that or a later step
 * fails, call edits_undo. */
#pragma once

#include "base/file.h"

typedef struct {
    const char *path;
    bool is_new;
    Buf before;
    Buf after;
    mode_t mode;
    uid_t owner; /* the owner and group are set only for a file that is not new */
    gid_t group;
} FileEdit;

/* A zeroed one is empty. */
typedef struct {
    VEC(FileEdit *) files;
    size_t written;
    Strings folders; /* the folders that were made for new files, the outer ones first */
} Edits;

/* Starts an edit of the file at the real path `path`, with `after` equal to `before`. If the file
 * does not exist, it will be made with `mode`. */
MUST_CHECK bool edits_open(Pool *pool, Edits *edits, const char *path, mode_t mode, FileEdit **edit,
                           Error *error);
/* Fails if a file has changed since it was read. The caller must then call edits_undo. */
MUST_CHECK bool edits_write(Pool *pool, Edits *edits, Error *error);
/* Puts back all that was written. */
MUST_CHECK bool edits_undo(Edits *edits, Error *error);
