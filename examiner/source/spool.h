/* A tree whose files come as a stream, in any order: from an archive or from git. Their bytes wait
 * in one temporary file. Nothing is left out of it, since all of it would ship, so whatever a
 * snapshot cannot hold is refused.
 *
 * spool_start; spool_add, then the bytes through spool_sink, for each file; spool_finish. */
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
/* Its bytes are the next `file.size`, unless it shares those of the earlier file `same_as`. */
MUST_CHECK bool spool_add(Spool *spool, TreeFile file, const TreeFile *same_as, Error *error);
/* Gives the file that was added as number `place`, from 0, the next `size` bytes instead. */
MUST_CHECK bool spool_replace(Spool *spool, size_t place, uint64_t size, Error *error);
Sink spool_sink(Spool *spool);
MUST_CHECK bool spool_finish(const Spool *spool, const Tree **tree, Error *error);
