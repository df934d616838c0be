/* The view of `warrant pin`: what a pin accepts, for the principal who signs it. */
#pragma once

#include "examiner/reference/pin_review.h"
#include "report/output.h"

extern const char *const PINNED_KIND_NAMES[];

bool pin_shows_diff(const ReviewedFile *file);
void pin_review_print(Out *out, const PinReview *review);
json_t *pin_review_json(const PinReview *review);

typedef struct {
    size_t tests;
    size_t harness; /* build files too */
} PinnedCounts;

PinnedCounts pinned_counts(const Baseline *baseline, const Tree *tree);
/* "12 test files, and the test settings in 2 other files". */
const char *pinned_counts_text(Pool *pool, PinnedCounts counts);
json_t *pinned_counts_json(PinnedCounts counts);
