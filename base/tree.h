/* The files of a folder that someone else may be changing while it is read.
 *
 * tree_list names them; tree_read then gives each one's bytes. No link is followed, nothing outside
 * the folder is opened, and nothing is waited for. */
#pragma once

#include "base/file.h"
#include "base/ignore.h"

enum { TREE_MOST_NAMES = 1000000, TREE_LONGEST_PATH = 4000 };
#define TREE_MOST_BYTES (16 * GIB)
#define TREE_LARGEST_FILE (8 * GIB - 1) /* what a tar header's size field holds */
#define TREE_MOST_PATH_BYTES (256 * MIB)

typedef enum { FILE_PLAIN, FILE_EXECUTABLE, FILE_LINK } FileKind;

typedef struct {
    const char *path;
    const char *target; /* of a link */
    uint64_t size;      /* 0 for a link */
    FileKind kind;
} TreeFile;

typedef struct {
    const char *path;
    int root;
    VEC(TreeFile) files; /* sorted by the bytes of their paths */
    Strings left_out;    /* sorted: what was ignored, and FIFOs, sockets and devices */
} Tree;

MUST_CHECK bool tree_list(Pool *pool, const char *path, const Ignore *ignore, Tree **tree,
                          Error *error);
/* Gives `sink` exactly `file->size` bytes, or fails because the file has changed. */
MUST_CHECK bool tree_read(const Tree *tree, const TreeFile *file, Sink sink, Error *error);
