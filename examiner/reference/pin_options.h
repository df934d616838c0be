/* Turns the ledger's facts into the PinOptions that say which tests a run is held to. */
#pragma once

#include "examiner/prepare/run_env.h"
#include "examiner/reference/pin_sources.h"
#include "gatekeeper/facts.h"

/* Where a base that this machine has not stored can be found. */
typedef struct {
    const char *workspace;
    const Tree *target; /* of the facts' lineage, or NULL */
} BaseOrigin;

/* If `store` lacks the base and `origin` has it, stages the base there, since a replay needs it. */
MUST_CHECK bool pin_options_make(Pool *pool, const RunOptions *run, BaseOrigin origin,
                                 const Facts *facts, Store *store, PinOptions *options,
                                 Error *error);
