/* Which pending promises have "landed" in a snapshot: those that an earlier warrant delivered,
 * where the snapshot builds on that warrant. delivered_promises.c gives the reason. */
#pragma once

#include "ledger/pins.h"

typedef struct Facts Facts;

/* What a decision records, so that later snapshots can inherit its promises. */
typedef struct {
    Checkout checkout;  /* its folder is NULL if the decision has no pending promise to pass on */
    Strings promises;   /* that have landed in the snapshot */
    const char *target; /* the commit that it is merged into, or NULL if `in_target` is empty */
    Strings in_target;  /* the promises that have landed in that commit */
} PromiseLanding;

/* Promises that the snapshot inherits, and from where. */
typedef struct {
    Digest warranted; /* the snapshot of the warrant; empty if they come from a merge's target */
    Strings promises;
} Inheritance;

typedef VEC(Inheritance) Inheritances;

/* What a decision on the snapshot is to record, limited to the promises in `pending`. The facts
 * must have been gathered with a lineage. */
PromiseLanding delivered_promises_landing(Pool *pool, const Facts *facts, const Strings *pending);
/* Every promise that has landed in the snapshot. */
Strings delivered_promises_in_snapshot(Pool *pool, const Facts *facts);

json_t *landing_json(const PromiseLanding *landing);
/* Its texts point into `object`. */
MUST_CHECK bool landing_read(Pool *pool, const json_t *object, PromiseLanding *landing);
