/* Tells without unpacking a stored snapshot that no view can differ by it, which is the usual case
 * and would take long in a large tree. */
#pragma once

#include "examiner/pinned/patterns.h"
#include "examiner/reference/pin_sources.h"

#define FINGERPRINT_CACHE "pinned"

/* A digest of all that a view depends on: every path, the bytes of the files that are pinned by
 * name or indirectly, and the doctests of the others. */
MUST_CHECK bool fingerprint_of(const PinnedPatterns *patterns, const Tree *tree,
                               Digest *fingerprint, Error *error);
/* The same, from the cache if it is there. */
MUST_CHECK bool fingerprint_get(const PinSources *sources, const PinnedPatterns *patterns,
                                LazyTree *tree, Digest *fingerprint, Error *error);
