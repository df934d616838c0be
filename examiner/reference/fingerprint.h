/* A digest of the parts of a tree that views depend on. If the snapshot, the base and the reference
 * have the same fingerprint, no view differs from the snapshot. That is the usual case, and it
 * saves unpacking stored snapshots, which takes long for a large tree. */
#pragma once

#include "examiner/pinned/patterns.h"
#include "examiner/reference/pin_sources.h"

#define FINGERPRINT_CACHE "pinned"

/* A digest of all that a view depends on: every path, the bytes of the files that are pinned by
 * name or indirectly, and the doctests of the others. */
MUST_CHECK bool fingerprint_of(const PinnedPatterns *patterns, const Tree *tree,
                               Digest *fingerprint, Error *error);
/* Like fingerprint_of, but uses the cache, and opens `tree` only if the cache has no answer. */
MUST_CHECK bool fingerprint_get(const PinSources *sources, const PinnedPatterns *patterns,
                                LazyTree *tree, Digest *fingerprint, Error *error);
