/* What a snapshot changes in the tests, as a principal sees it before pinning. Call review_files
 * first; review_test_side and review_tests add to its result. */
#pragma once

#include "examiner/pinned/difference.h"
#include "examiner/reference/base_runs.h"

typedef enum { FILE_ADDED, FILE_CHANGED, FILE_DELETED } FileChange;
extern const char *const FILE_CHANGE_NAMES[];

typedef struct {
    const char *path;
    PinnedKind kind;
    FileChange change;
    const char *diff;  /* its hunks, as the builder wrote them */
    bool joins_bridge; /* once pinned, it can run beside the tests that cross */
} ReviewedFile;

typedef VEC(ReviewedFile) ReviewedFiles;

/* The named tests of one check, on the snapshot against the base. */
typedef struct {
    const Check *check;
    bool is_known; /* the check could be run on both trees */
    size_t passing;
    Strings added;
    Strings removed;
    Strings skipped; /* skipped now, and new or passing before */
    Strings failing;
    Strings uncrossed; /* passing, but no longer across the bridge */
} ReviewedTests;

typedef struct {
    Digest base;
    ReviewedFiles files;  /* pinned files that differ from the base */
    ReviewedFiles merged; /* pinned files in which the base differs from the reference */
    ReviewedFiles others; /* unpinned files that differ from the base; without diffs */
    Strings dependencies;
    VEC(ReviewedTests) tests;
    Buf difference; /* the object that a pin of this snapshot would name */
} PinReview;

/* Compares the files, and runs nothing. */
MUST_CHECK bool review_files(Pool *pool, PinSources *sources, PinReview *review, Error *error);
/* Marks and adds the files that a pin would let run beside the tests that cross the bridge, where
 * they could forge every result. */
MUST_CHECK bool review_test_side(Pool *pool, const PinSources *sources, PinReview *review,
                                 Error *error);
/* Compares the named tests of each check. If the cache knows no run of a check, the check is run if
 * `may_run`, and left out otherwise. */
MUST_CHECK bool review_tests(Pool *pool, const RunOptions *options, PinSources *sources,
                             bool may_run, PinReview *review, Error *error);
