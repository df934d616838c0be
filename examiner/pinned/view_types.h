/* What a view is made from, and what it comes to. view.h makes one. */
#pragma once

#include "base/digest.h"
#include "examiner/pinned/patterns.h"

typedef struct {
    const PinnedPatterns *patterns;
    const Tree *code;    /* the snapshot, or the base when its roster is taken */
    const Tree *tests;   /* gives the tests, and a build file that `harness` lacks */
    const Tree *harness; /* gives settings, hooks, runners and their plug-ins */
    bool has_roster;     /* if not, build files are put back whole, and nothing may shadow them */
    const char *cache;   /* the folder for the spool that holds merged files */
} ViewOptions;

typedef struct {
    /* `code` itself if nothing differs. Otherwise it reads from the trees of the ViewOptions, which
     * must outlive it. */
    const Tree *tree;
    /* The three lists hold sorted paths. */
    Strings put_back; /* whole or in part */
    Strings left_out;
    Strings unpinned; /* their tests differ, and could not be put back */
    Digest patch;     /* of exactly what was put back and left out; an empty text if nothing was */
} PinnedView;
