/* Changes to several files that are made together, or not at all. */
#pragma once

#include "base/file.h"

typedef struct {
    const char *path;
    bool is_new;
    Buf before;
    Buf after;
    mode_t mode;
    uid_t owner; /* these two of a file that is not new */
    gid_t group;
} FileEdit;

/* A zeroed one is empty. */
typedef struct {
    VEC(FileEdit *) files;
    size_t written;
    Strings folders; /* that were made for them, the outer ones first */
} Edits;

/* The edit of the file at the real path `path`, which starts as no change. It need not exist, and
 * then gets `mode`. */
MUST_CHECK bool edits_open(Pool *pool, Edits *edits, const char *path, mode_t mode, FileEdit **edit,
                           Error *error);
/* Fails if a file is no longer as it was read. The caller then undoes the others. */
MUST_CHECK bool edits_write(Pool *pool, Edits *edits, Error *error);
/* Puts back all that was written. */
MUST_CHECK bool edits_undo(Edits *edits, Error *error);
