/* The view of `warrant verify`. */
#pragma once

#include "examiner/examine.h"
#include "report/shared_rows.h"

typedef struct {
    Row row;
    int exit_status;
    uint64_t milliseconds;
    Digest output;
    Trials trials;
    const TestReport *cases; /* NULL if it has no report */
} RunRow;

typedef VEC(RunRow) RunRows;

typedef struct {
    const char *command;
    Result result;
    Cause cause;
    bool is_cached;
    bool network;
    uint64_t milliseconds;
    const char *words;
    const char *title; /* for people: the command, or the comment that opens it */
} StepRow;

typedef VEC(StepRow) StepRows;

typedef struct {
    Digest snapshot;
    const char *commit; /* or NULL */
    const char *into;   /* likewise */
    size_t files;
    Strings left_out;
    StepRows steps;
    uint64_t entry;
    ApprovalState approval;
    RunRows visible;
    HiddenCounts hidden;
    Promises unmet;
    Promises unmet_pending;
    Promises flaky;  /* met this time, but a failure on this snapshot stands */
    bool is_unbuilt; /* the code does not build with some hidden check's tests */
    bool is_unchanged;
    size_t attempts;
    uint64_t max_attempts; /* or 0 */
    bool is_exhausted;
    Strings violations; /* that stand against the snapshot */
} OpenVerifyView;

typedef struct {
    StepRows steps; /* these two with all of their words */
    RunRows visible;
    RunRows hidden;
} PrivateVerifyView;

/* Once the attempts are used up, a builder's view has nothing of the hidden checks. */
OpenVerifyView verify_view_open(Pool *pool, const Baseline *baseline,
                                const Examination *examination, bool is_for_builder);
const PrivateVerifyView *verify_view_private(Pool *pool, const Baseline *baseline,
                                             const Examination *examination);

/* `private` is NULL for a builder. */
void verify_view_print(Out *out, const OpenVerifyView *open, const PrivateVerifyView *private);
json_t *verify_view_json(const OpenVerifyView *open, const PrivateVerifyView *private);
