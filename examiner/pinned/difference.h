/* What a principal is shown, and accepts, of the difference between two trees. */
#pragma once

#include "examiner/pinned/patterns.h"

typedef struct {
    const char *path;
    PinnedKind kind;
    const TreeFile *before; /* NULL if it was added */
    const TreeFile *after;  /* NULL if it was deleted */
} PinnedChange;

typedef VEC(PinnedChange) PinnedChanges;

/* Sorted. Files are compared by kind and bytes, but a Rust source only by its tests. An added file
 * that shadows a runner counts as harness. */
MUST_CHECK bool pinned_changes(Pool *pool, const PinnedPatterns *patterns, const Tree *before,
                               const Tree *after, PinnedChanges *changes, Error *error);
/* Lines such as "added left-pad 1.3.0 (package.json)", for install scripts too. They hold the
 * builder's text as it is. */
MUST_CHECK bool dependency_changes(Pool *pool, const Tree *before, const Tree *after,
                                   Strings *lines, Error *error);
