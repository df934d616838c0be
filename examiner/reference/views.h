/* The views of a snapshot and of its base. A view is a tree whose tests and harness are put back as
 * another tree has them. Call views_start first; each view is made when it is first asked for. */
#pragma once

#include "examiner/pinned/view.h"
#include "examiner/reference/pin_sources.h"

typedef enum {
    VIEW_OF_BASE,      /* the base's tests and harness */
    VIEW_PINNED,       /* the base's tests, the reference's harness */
    VIEW_OF_REFERENCE, /* the reference's tests and harness */
    VIEW_OF_HELPERS,   /* like VIEW_PINNED, with the helpers of pinned/test_helpers.h */
    VIEW_KINDS,
} ViewKind;

typedef struct {
    PinnedView view; /* of the snapshot */
    Strings files;   /* the paths that the view has put back or left out */
} SnapshotView;

typedef struct {
    Pool *pool;
    PinSources *sources;
    const PinnedPatterns *patterns;
    bool are_all_same; /* the fingerprints are equal, so no view differs from its tree */
    /* By kind, then by whether build files are pinned only in their test settings. */
    SnapshotView *of_snapshot[VIEW_KINDS][2];
    LazyTree *of_base[VIEW_KINDS][2];
} Views;

MUST_CHECK bool views_start(Pool *pool, PinSources *sources, Views *views, Error *error);
MUST_CHECK bool views_of_snapshot(Views *views, ViewKind kind, bool keeps_build,
                                  const SnapshotView **view, Error *error);
MUST_CHECK bool views_of_base(Views *views, ViewKind kind, bool keeps_build, LazyTree **view,
                              Error *error);

typedef struct {
    bool is_empty;
    bool has_pinned_files;
    bool has_tests;
} TreeContents;

MUST_CHECK bool views_contents(Views *views, LazyTree *tree, TreeContents *contents, Error *error);
