/* The view of `warrant approve`: what has changed since the last approval. For the principal only.
 */
#pragma once

#include "auditor/baseline_diff.h"
#include "report/shared_rows.h"

/* An approval's `stamp.seq` is 0 if there is none. */
typedef struct {
    Digest baseline;
    Approval repeated;   /* the latest sufficient approval, if it is of this same baseline */
    Approval since;      /* the latest sufficient approval of another baseline */
    Changes changes;     /* against the baseline of `since` */
    const char *problem; /* why the changes cannot be shown, or NULL */
} ApproveView;

void approve_view_print(Out *out, const ApproveView *view);
json_t *approve_view_json(const ApproveView *view);
