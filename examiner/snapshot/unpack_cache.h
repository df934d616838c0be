/* The last snapshot that was examined, kept unpacked in the cache, so that the next one changes
 * only what differs. It remembers the digests of the chunks that it was unpacked from.
 *
 * Nothing here is synced, so a mirror is trusted only until the machine restarts, and only while
 * none of its files has been touched. Otherwise it is made anew.
 *
 * unpack_cache_open, unpack_cache_prepare, unpack_cache_update for each chunk, unpack_cache_finish.
 */
#pragma once

#include "base/digest.h"
#include "examiner/snapshot/chunk_queue.h"
#include "examiner/snapshot/unpack.h"

#define MIRROR_FOLDER "trees"

typedef struct UnpackCache UnpackCache;

/* Takes a mirror of the project named `key` that no other run is using. The pool gives it back,
 * and removes one that was left half updated. Beside the files is a link, .git, to `git_folder`. If
 * that is NULL there is none, and all files have one time, as in the examiner's first edition. */
MUST_CHECK bool unpack_cache_open(Pool *pool, const char *cache, const char *key, uid_t owner,
                                  const char *git_folder, UnpackCache **unpack_cache, Error *error);
/* The folder that holds the files. */
const char *unpack_cache_path(const UnpackCache *unpack_cache);
/* Removes the files that `tree` does not have. */
MUST_CHECK bool unpack_cache_prepare(UnpackCache *unpack_cache, const Tree *tree, Error *error);
/* Each thread that updates needs its own. */
MUST_CHECK bool unpack_cache_unpacker(Pool *pool, const UnpackCache *unpack_cache,
                                      Unpacker **unpacker, Error *error);
MUST_CHECK bool unpack_cache_update(UnpackCache *unpack_cache, Unpacker *unpacker,
                                    const Chunk *chunk, const Digest *digest, Error *error);
MUST_CHECK bool unpack_cache_finish(UnpackCache *unpack_cache, Error *error);
