/* What a snapshot changes in the tests, as a principal sees it before pinning. */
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
    bool is_known; /* it could be run on both */
    size_t passing;
    Strings added;
    Strings removed;
    Strings skipped; /* and is new, or passed before */
    Strings failing;
    Strings uncrossed; /* and passes, but no longer across the bridge */
} ReviewedTests;

typedef struct {
    Digest base;
    ReviewedFiles files;  /* that differ from the base */
    ReviewedFiles merged; /* in which the base differs from the reference */
    ReviewedFiles others; /* that differ from the base and are not pinned; they have no diff */
    Strings dependencies;
    VEC(ReviewedTests) tests;
    Buf difference; /* the object that a pin of this names */
} PinReview;

/* Compares the files, and runs nothing. */
MUST_CHECK bool review_files(Pool *pool, PinSources *sources, PinReview *review, Error *error);
/* Adds what a pin would let run in the check's cell, where it could forge every result. */
MUST_CHECK bool review_test_side(Pool *pool, const PinSources *sources, PinReview *review,
                                 Error *error);
/* Adds the tests. Where no earlier run of a check is known, it is run in cells if `may_run`, and
 * else left out. */
MUST_CHECK bool review_tests(Pool *pool, const RunOptions *options, PinSources *sources,
                             bool may_run, PinReview *review, Error *error);
