/* A pending promise has landed in a snapshot that builds on a warrant which delivered it. It binds
 * that snapshot as a delivered one does, and others not at all. So a warrant that is never merged
 * holds up nobody. This row gives no reason for a denial. */
#pragma once

#include "ledger/pins.h"

typedef struct Facts Facts;

/* What a decision records, by which later snapshots inherit its promises. */
typedef struct {
    Checkout checkout;  /* its folder is NULL if the decision has no pending promise to pass on */
    Strings promises;   /* that have landed in the snapshot */
    const char *target; /* the commit that it is merged into, if that has any; else NULL */
    Strings in_target;
} PromiseLanding;

/* Promises that the snapshot inherits, and from where. */
typedef struct {
    Digest warranted; /* the text is empty for a commit that a decision has seen as its target */
    Strings promises;
} Inheritance;

typedef VEC(Inheritance) Inheritances;

/* For facts that were read with a lineage. It has only promises that are among `pending`. */
PromiseLanding delivered_promises_landing(Pool *pool, const Facts *facts, const Strings *pending);
/* Every promise that has landed in the snapshot. */
Strings delivered_promises_in_snapshot(Pool *pool, const Facts *facts);

json_t *landing_json(const PromiseLanding *landing);
/* Its texts point into `object`. */
MUST_CHECK bool landing_read(Pool *pool, const json_t *object, PromiseLanding *landing);
