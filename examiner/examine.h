/* The examiner: runs checks on a snapshot, signs what it saw, and puts that on the ledger. */
#pragma once

#include "examiner/bundle.h"
#include "ledger/facts.h"

typedef struct {
    const char *workspace;
    const char *change;
    const Tree *base; /* the commit at which that began, or NULL */
    bool is_for_builder;
    bool is_during_run;
} Occasion;

typedef struct {
    Run run;
    uint64_t entry;
    Facts facts; /* about the snapshot, this run included */
    const char *change;
    bool is_unchanged; /* it was examined before */
    size_t attempts;   /* of the change */
    /* They are more than a gate allows. A builder's run then has no hidden check. */
    bool is_exhausted;
} Examination;

/* A run that is broken off records nothing, unless a check had failed by then: breaking off must
 * be no way to wash a failure out. */
MUST_CHECK bool examine(Pool *pool, const RunOrder *order, Occasion occasion, Ledger *ledger,
                        Examination *examination, Error *error);
/* Records what other machines have run, each bundle once. It fails unless they are all of the
 * order's workspace. The examination then has the checks of them all. */
MUST_CHECK bool examine_bundles(Pool *pool, const RunOrder *order, Occasion occasion,
                                const Bundle *bundles, size_t count, Ledger *ledger,
                                Examination *examination, Error *error);
