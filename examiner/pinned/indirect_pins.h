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
    VEC(IndirectPin) files; /* each once. Their paths belong to the tree */
    Map folders;            /* the PinnedKind of each that is pinned whole */
} IndirectPins;

MUST_CHECK bool indirect_pins(Pool *pool, const PinnedPatterns *patterns, const Tree *tree,
                              IndirectPins *pins, Error *error);
/* What a file would be if it were added at `path`, by the pinned folders above it. */
PinnedKind indirect_kind_of_added(const IndirectPins *pins, const char *path);
