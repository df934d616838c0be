/* Resolves Git LFS files. A commit holds only a pointer, which names the content by its SHA-256; a
 * checkout, and so a snapshot, holds the content.
 *
 * For each repository, call lfs_note_attributes and lfs_note_file as its files are read, and then
 * lfs_fill. */
#pragma once

#include "examiner/source/source_spec.h"
#include "examiner/source/spool.h"
#include "policy/project.h"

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
    Buf attributes; /* the .gitattributes files, in the format of git-fast-import(1) */
} LfsNotes;

void lfs_note_attributes(Pool *pool, LfsNotes *notes, const char *path, const Buf *bytes);
/* `start` is the file's first LFS_LARGEST_POINTER bytes. */
void lfs_note_file(Pool *pool, LfsNotes *notes, const char *path, size_t place, const Buf *start);

/* Replaces each pointer that has the attribute filter=lfs with its content, taken from the LFS
 * store of one of the git folders `folders`. Any other pointer would ship as plain text, so it is
 * left as it is. */
MUST_CHECK bool lfs_fill(const Project *project, Source source, const Strings *folders,
                         LfsNotes *notes, Spool *spool, Error *error);
