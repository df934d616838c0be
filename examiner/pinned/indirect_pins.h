/* Files with ordinary names that are pinned because a pinned file leads to them: what a pinned link
 * points at, a script that the test command runs, a runner's set-up file, the helpers in testing/.
 */
#pragma once

#include "examiner/pinned/patterns.h"

typedef struct {
    const char *path;
    PinnedKind kind; /* a test or harness */
} IndirectPin;

typedef struct {
    VEC(IndirectPin) files; /* no path twice; the paths point into the tree */
    Map folders;            /* PinnedKind, by the path of a folder that is pinned whole */
} IndirectPins;

MUST_CHECK bool indirect_pins(Pool *pool, const PinnedPatterns *patterns, const Tree *tree,
                              IndirectPins *pins, Error *error);
/* The kind that a file added at `path` would have from the pinned folders above it. */
PinnedKind indirect_kind_of_added(const IndirectPins *pins, const char *path);
