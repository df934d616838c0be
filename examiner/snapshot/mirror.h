/* The last snapshot that was examined, kept unpacked in the cache, so that the next one changes
 * only what differs. It remembers the digests of the chunks that it was unpacked from.
 *
 * Nothing here is synced, so a mirror is trusted only until the machine restarts, and only while
 * none of its files has been touched. Otherwise it is made anew.
 *
 * mirror_open, mirror_prepare, mirror_update for each chunk, mirror_finish. */
#pragma once

#include "base/digest.h"
#include "examiner/snapshot/conveyor.h"
#include "examiner/snapshot/unpack.h"

#define MIRROR_FOLDER "trees"

typedef struct Mirror Mirror;

/* Takes a mirror of the project named `key` that no other run is using. The pool gives it back,
 * and removes one that was left half updated. Beside the files is a link, .git, to `git_folder`. If
 * that is NULL there is none, and all files have one time, as in the examiner's first edition. */
MUST_CHECK bool mirror_open(Pool *pool, const char *cache, const char *key, uid_t owner,
                            const char *git_folder, Mirror **mirror, Error *error);
/* The folder that holds the files. */
const char *mirror_path(const Mirror *mirror);
/* Removes the files that `tree` does not have. */
MUST_CHECK bool mirror_prepare(Mirror *mirror, const Tree *tree, Error *error);
/* Each thread that updates needs its own. */
MUST_CHECK bool mirror_unpacker(Pool *pool, const Mirror *mirror, Unpacker **unpacker,
                                Error *error);
MUST_CHECK bool mirror_update(Mirror *mirror, Unpacker *unpacker, const Chunk *chunk,
                              const Digest *digest, Error *error);
MUST_CHECK bool mirror_finish(Mirror *mirror, Error *error);
