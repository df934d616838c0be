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
} ApproveView;

void approve_view_print(Out *out, const ApproveView *review);
json_t *approve_view_json(const ApproveView *review);
