/* The steps that are common to running checks on this machine and to collecting shards' bundles.
 *
 * Call verify_list_files, then verify_plan, and then verify_record for each run. */
#pragma once

#include "examiner/record/examination.h"
#include "examiner/record/failure_log.h"
#include "examiner/reference/pin_sources.h"

typedef struct {
    Pool *pool;
    RunOptions options;
    RunContext run_context;
    Ledger *ledger;
    const bool *selected; /* what the caller has chosen, before the plan narrows it */
    FailureLog failures;
    json_t *listing;
    const Bundle *bundle; /* the bundle that the run was read from, or NULL */
    bool is_new_delivery; /* the bundles are collected for a promise that no entry has claimed */
    Guard guard;
    PinOptions pins;
    Examination *examination;
} VerifyContext;

/* Notes the files that a contract guards, before any of the snapshot's code can change them. */
MUST_CHECK bool verify_list_files(VerifyContext *context, const Tree *unpacked, Error *error);
/* Gives the examination its facts and its plan. It leaves the ledger open for writing. */
MUST_CHECK bool verify_plan(VerifyContext *context, const Digest *snapshot, Error *error);
/* The fields that all ledger entries of this run have in common. */
Verification verify_describe(const VerifyContext *context);
/* The outcome of the hidden checks that an entry would record if only `check` had failed. */
HiddenOutcome verify_failure_outcome(const VerifyContext *context, const Check *check);
/* Appends the entry of the examination's run. It leaves the ledger open for writing. */
MUST_CHECK bool verify_record(const VerifyContext *context, Error *error);
