/* The view of `warrant verify`. */
#pragma once

#include "examiner/examine.h"
#include "report/rows.h"

typedef struct {
    Row row;
    int exit_status;
    uint64_t milliseconds;
    Digest output;
} RunRow;

typedef VEC(RunRow) RunRows;

typedef struct {
    Digest snapshot;
    size_t files;
    uint64_t entry;
    ApprovalState approval;
    RunRows visible;
    HiddenCounts hidden;
    Promises unmet;
    Promises unmet_pending;
    Promises flaky; /* met this time, but a failure on this snapshot stands */
} OpenResults;

typedef struct {
    RunRows hidden;
} PrivateResults;

OpenResults results_open(Pool *pool, const Baseline *baseline, const Examination *examination);
const PrivateResults *results_private(Pool *pool, const Baseline *baseline,
                                      const Examination *examination);

/* `private` is NULL for a builder. */
void results_print(Out *out, const OpenResults *open, const PrivateResults *private);
json_t *results_json(const OpenResults *open, const PrivateResults *private);
