/* The files of a folder that someone else may be changing while it is read.
 *
 * tree_list names them; tree_read then gives each one's bytes. No link is followed, nothing outside
 * the folder is opened, and nothing is waited for. */
#pragma once

#include "base/file.h"
#include "base/gitignore.h"
#include "base/map.h"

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
    uint64_t offset; /* of its bytes in a spool */
} TreeFile;

typedef VEC(TreeFile) TreeFiles;

typedef struct {
    const char *path;
    int root;               /* the folder, or a spool */
    bool is_spool;          /* `root` is one file with all the bytes: see examiner/source/spool.h */
    const char *commit;     /* the ID of the commit that the files come from, or NULL */
    const char *into;       /* the commit into which `commit` was merged to get them, or NULL */
    const char *repository; /* the workspace that may have tags for the commit, or NULL */
    const char *tag;        /* without `repository`: the commit's tag when it was first examined */
    int64_t changed;        /* the latest ctime among the files and folders, in nanoseconds */
    TreeFiles files;        /* sorted by the bytes of their paths */
    Strings left_out;       /* sorted: what was ignored, and FIFOs, sockets and devices */
    Map holders;            /* from a borrowed file's path to the Tree that has its bytes */
} Tree;

/* `ignore` may be NULL, to leave nothing out. */
MUST_CHECK bool tree_list(Pool *pool, const char *path, const Ignore *ignore, Tree **tree,
                          Error *error);

/* Tells whether to leave a path out. Several threads call it at once. */
typedef struct {
    bool (*leaves_out)(const void *context, const char *path, bool is_folder);
    const void *context;
} TreeFilter;

MUST_CHECK bool tree_list_filtered(Pool *pool, const char *path, TreeFilter filter, Tree **tree,
                                   Error *error);
/* Gives `sink` exactly `file->size` bytes, or fails because the file has changed. */
MUST_CHECK bool tree_read(const Tree *tree, const TreeFile *file, Sink sink, Error *error);
MUST_CHECK bool tree_load(Pool *pool, const Tree *tree, const TreeFile *file, Buf *bytes,
                          Error *error);
/* These two read a file in parts, for a reader with buffers of its own. The caller closes `fd`,
 * which is -1 for a link and for a file in a spool. */
MUST_CHECK bool tree_open_file(const Tree *tree, const TreeFile *file, int *fd, Error *error);
MUST_CHECK bool tree_read_part(const Tree *tree, const TreeFile *file, int fd, uint64_t offset,
                               void *bytes, size_t size, Error *error);

/* Adds a file of the tree `from` without copying its bytes, so `from` must last as long as `tree`.
 * Call tree_sort afterwards. */
void tree_borrow(Pool *pool, Tree *tree, const Tree *from, const TreeFile *file);
/* Compares two files by kind and content. NULL stands for an absent file. */
MUST_CHECK bool tree_same_file(const Tree *left_tree, const TreeFile *left, const Tree *right_tree,
                               const TreeFile *right, bool *is_same, Error *error);

/* What has been counted against the limits above. */
typedef struct {
    size_t names;
    uint64_t bytes;
    uint64_t path_bytes;
} TreeTally;

/* Counts one file or folder, and fails if that passes a limit. */
MUST_CHECK bool tree_tally(TreeTally *tally, const Tree *tree, const TreeFile *file, Error *error);
void tree_sort(Tree *tree);
/* NULL if there is no such file. */
const TreeFile *tree_find(const Tree *tree, const char *path);
/* The result points into the tree's own list, so nothing may be pushed onto it. */
TreeFiles tree_files_under(const Tree *tree, const char *folder);
/* Whether any file lies under the path. */
bool tree_has_folder(const Tree *tree, const char *path);
