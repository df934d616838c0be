/* The files that a contract does not let an agent write, and whether they have changed. */
#pragma once

#include "base/tree.h"
#include "ledger/facts.h"
#include "policy/baseline.h"

/* Each file that `contract` does not allow to be written, or every one if that is NULL, by its
 * path: a text that differs whenever the file does. */
MUST_CHECK bool guard_list(Pool *pool, const Contract *contract, const Tree *tree, json_t **listing,
                           Error *error);
/* The paths at which two of those differ, sorted. */
Strings guard_differences(Pool *pool, json_t *old, json_t *new);

/* Stages the tree's listing in `store`, if the baseline's contract limits what is written. */
MUST_CHECK bool guard_take(const Baseline *baseline, const Tree *tree, Store *store, Guard *guard,
                           Error *error);

typedef struct {
    const char *change;
    Digest snapshot;
    bool is_commit;
    Guard guard;
} Sighting;

/* Records a violation if the guarded files are not as they were when the change began. The ledger
 * is open for writing, and `facts` are of this change and snapshot; they get the violation too. */
MUST_CHECK bool guard_judge(Pool *pool, Ledger *ledger, Facts *facts, const Sighting *sighting,
                            Error *error);
