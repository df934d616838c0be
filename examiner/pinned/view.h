/* The pinned view of a tree: changed and deleted pinned files are put back, and added ones that a
 * runner would load unasked are left out. */
#pragma once

#include "base/digest.h"
#include "examiner/pinned/patterns.h"

typedef struct {
    const PinnedPatterns *patterns;
    const Tree *code;    /* the snapshot, or the base when its roster is taken */
    const Tree *tests;   /* gives the tests, and a build file that `harness` lacks */
    const Tree *harness; /* gives settings, hooks, runners and their plug-ins */
    bool has_roster;     /* else build files are put back whole, and nothing may shadow them */
    const char *cache;   /* for a spool */
} ViewOptions;

typedef struct {
    /* `code` itself if nothing differs. Else it reads from the order's trees, which must last. */
    const Tree *tree;
    /* Sorted paths. */
    Strings put_back; /* whole or in part */
    Strings left_out;
    Strings unpinned; /* their tests differ, and could not be put back */
    Digest patch;     /* of exactly what was put back and left out; an empty text if nothing was */
} PinnedView;

MUST_CHECK bool pinned_view(Pool *pool, const ViewOptions *options, PinnedView *view, Error *error);
