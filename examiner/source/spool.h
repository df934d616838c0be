/* Builds a tree from files that arrive as a stream, in any order, from an archive or from git.
 * Their bytes are kept in one temporary file, the spool. All of them would ship, so none is left
 * out: whatever a snapshot cannot hold is refused.
 *
 * Call spool_start; for each file, call spool_add and write its bytes to spool_sink; then call
 * spool_finish. */
#pragma once

#include "base/file_tree.h"

typedef struct {
    Pool *pool;
    Tree *tree;
    Strings folders; /* each with a final slash */
    TreeTally tally;
    uint64_t size;
} Spool;

/* `name` stands for the tree in messages. */
MUST_CHECK bool spool_start(Pool *pool, const char *cache, const char *name, Spool *spool,
                            Error *error);
/* Checks a folder's path, and counts it against the limits. */
MUST_CHECK bool spool_add_folder(Spool *spool, const char *path, Error *error);
/* Adds a file whose bytes are the next `file.size` written to the sink. If `same_as` is not NULL,
 * the file shares the bytes of that earlier file instead. */
MUST_CHECK bool spool_add(Spool *spool, TreeFile file, const TreeFile *same_as, Error *error);
/* Replaces the content of file number `place`, counted from 0, with the next `size` bytes. */
MUST_CHECK bool spool_replace(Spool *spool, size_t place, uint64_t size, Error *error);
Sink spool_sink(Spool *spool);
/* Sorts the files, and refuses paths that clash. */
MUST_CHECK bool spool_finish(const Spool *spool, const Tree **tree, Error *error);
