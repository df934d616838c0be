/* Git LFS: a commit holds a pointer, and a checkout the content that it names by SHA-256.
 *
 * For each repository, lfs_note_attributes and lfs_note_file as its files are read; then lfs_fill.
 */
#pragma once

#include "examiner/source/source.h"
#include "examiner/source/spool.h"

#define ATTRIBUTES_FILE ".gitattributes"
enum { LFS_LARGEST_POINTER = 1024 };

/* A file that git-lfs could take for a pointer. */
typedef struct {
    const char *path;
    size_t place; /* in the spool */
    bool is_well_formed;
    Digest digest;
    uint64_t size;
} LfsPointer;

/* Zeroed at first. Paths start at the top of their own repository. */
typedef struct {
    VEC(LfsPointer) pointers;
    Buf attributes; /* those files, as git-fast-import(1) takes them */
} LfsNotes;

void lfs_note_attributes(Pool *pool, LfsNotes *notes, const char *path, const Buf *bytes);
/* `start` is the file's first LFS_LARGEST_POINTER bytes. */
void lfs_note_file(Pool *pool, LfsNotes *notes, const char *path, size_t place, const Buf *start);

/* Puts the content in the place of each pointer that the attributes give to git-lfs, from the store
 * of one of these git folders. Any other pointer ships as the text that it is, and so it stays. */
MUST_CHECK bool lfs_fill(const Project *project, Source source, const Strings *folders,
                         LfsNotes *notes, Spool *spool, Error *error);
