/* Drafting a contract from what an agent has been seen to do. */
#pragma once

#include "extras/contracts/lib/format/contract.h"

/* The lists may have repeats. */
typedef struct {
    const char *name; /* or NULL */
    Strings tools;
    Strings network; /* URLs */
    Strings read;
    Strings write;
    Strings commands;
    Strings programs; /* that were run, with arguments that are not known */
    Budgets used;     /* the most in any one run */
    bool is_recorded; /* by the ledger, which sees neither all reads nor the output */
    bool is_partial;  /* more was written than is listed */
} Observation;

MUST_CHECK bool infer_read_trace(Pool *pool, const char *path, Observation *observation,
                                 Error *error);
/* YAML that contract_parse takes, unless it is past that function's limit on size. It allows all
 * that was observed, but for what no pattern can say, such as a path outside the workspace: a
 * comment names each of those. */
const char *infer_draft(Pool *pool, const Observation *observation);
