/* How two trees differ in their pinned files and their dependencies. This is what a principal is
 * shown, and accepts with a pin. */
#pragma once

#include "examiner/pinned/patterns.h"

typedef struct {
    const char *path;
    PinnedKind kind;
    const TreeFile *before; /* NULL if it was added */
    const TreeFile *after;  /* NULL if it was deleted */
} PinnedChange;

typedef VEC(PinnedChange) PinnedChanges;

/* The pinned files that differ, sorted by path. Files are compared by kind and bytes, but a Rust
 * source only by its tests. An added file that shadows a runner counts as harness. */
MUST_CHECK bool pinned_changes(Pool *pool, const PinnedPatterns *patterns, const Tree *before,
                               const Tree *after, PinnedChanges *changes, Error *error);
/* Gives lines such as "added left-pad 1.3.0 (package.json)", for install scripts too. The lines
 * hold the builder's text uncleaned. */
MUST_CHECK bool dependency_changes(Pool *pool, const Tree *before, const Tree *after,
                                   Strings *lines, Error *error);
