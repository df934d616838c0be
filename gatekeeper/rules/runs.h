/* What is known of each change's last run of `warrant build`. This rule never denies. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

typedef struct {
    /* As the latest run named them, or NULL. */
    const char *builder;
    const char *harness;
    uint64_t open_run; /* the entry that began the latest run, if that has not ended; else 0 */
    /* Of the latest run that has ended. */
    Digest held_to;  /* its contract; the text is empty if it had none */
    Digest ended_by; /* the key that recorded its end */
} ChangeRuns;

/* A zeroed one if nothing is recorded of the change, or `change` is NULL. */
const ChangeRuns *runs_of(const Facts *facts, const char *change);
/* Changes the facts as if the change's open run had ended well. This is for what an agent is told
 * in the midst of its run, and never for a decision that is recorded. */
void runs_suppose_end(Facts *facts, const char *change);
