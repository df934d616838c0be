/* What a principal is asked to approve: how a baseline differs from a stored one. */
#pragma once

#include "ledger/object_store.h"
#include "policy/baseline.h"

typedef struct {
    const char *part; /* promise, intent, check, contract or policy */
    const char *name; /* such as "G1", "H2.timeout" or "gates.merge.checks" */
    const char *was;  /* NULL if it is new */
    const char *is;   /* NULL if it is gone */
} Change;

typedef VEC(Change) Changes;

MUST_CHECK bool baseline_diff_since(Pool *pool, const Store *store, const Digest *stored,
                                    const Baseline *current, Changes *changes, Error *error);
