/* The view of `warrant approve`: what has changed since the last approval. For the principal only.
 */
#pragma once

#include "auditor/baseline_diff.h"
#include "report/shared_rows.h"

/* An approval's `stamp.seq` is 0 if there is none. */
typedef struct {
    Digest baseline;
    Approval repeated; /* the latest that sufficed, if it is of this same baseline */
    Approval since;    /* the latest that sufficed for another */
    Changes changes;
    const char *problem; /* why those cannot be told, or NULL */
} Review;

void review_print(Out *out, const Review *review);
json_t *review_json(const Review *review);
