/* Writing a recorded outcome as a signed outcome file. */
#pragma once

#include "extras/outcomes/lib/outcome_entry.h"
#include "extras/outcomes/lib/probes_key.h"
#include "ledger/key.h"
#include "policy/policy.h"

typedef struct {
    const WorldOutcome *outcome;
    const Probes *probes;
    const Buf *claim; /* any bytes, or NULL */
    Digest ledger;    /* the digest of its first entry */
    const Key *key;
} OutcomeIssue;

MUST_CHECK bool outcome_file_issue(Pool *pool, const OutcomeIssue *issue, Buf *text, Error *error);
