/* Keeps the last examined snapshot unpacked on disk, so that the next one rewrites only what
 * differs. It remembers the digests of the chunks from which the files were unpacked.
 *
 * Nothing here is synced, so an unpacked copy is trusted only until the machine restarts, and only
 * while none of its files has been touched. Otherwise it is made anew.
 *
 * Call unpack_cache_open and unpack_cache_prepare; then unpack_cache_update for each chunk; then
 * unpack_cache_finish. */
#pragma once

#include "base/digest.h"
#include "examiner/snapshot/chunk_queue.h"
#include "examiner/snapshot/unpack.h"

#define UNPACK_CACHE "trees"

typedef struct UnpackCache UnpackCache;

/* Locks an unpacked copy of the project named `key` that no other run is using. The pool unlocks
 * it, and removes it if it was left half updated. The copy gets a link, .git, to `git_folder`. If
 * `git_folder` is NULL there is no link and all files have the same time, as in the examiner's
 * first edition. */
MUST_CHECK bool unpack_cache_open(Pool *pool, const char *parent, const char *key, uid_t owner,
                                  const char *git_folder, UnpackCache **cache, Error *error);
/* The folder that holds the files. */
const char *unpack_cache_path(const UnpackCache *cache);
/* Removes the files that `tree` does not have. */
MUST_CHECK bool unpack_cache_prepare(UnpackCache *cache, const Tree *tree, Error *error);
/* Each thread that calls unpack_cache_update needs an unpacker of its own. */
MUST_CHECK bool unpack_cache_unpacker(Pool *pool, const UnpackCache *cache, Unpacker **unpacker,
                                      Error *error);
MUST_CHECK bool unpack_cache_update(UnpackCache *cache, Unpacker *unpacker, const Chunk *chunk,
                                    const Digest *digest, Error *error);
MUST_CHECK bool unpack_cache_finish(UnpackCache *cache, Error *error);
