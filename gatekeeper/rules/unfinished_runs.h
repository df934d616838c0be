/* Under a contract, a change's last run must have ended, since only then is it judged. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

typedef struct {
    /* Of its latest run, or NULL. */
    const char *builder;
    const char *harness;
    uint64_t open_run; /* the latest, if it has not ended */
    Digest held_to;    /* the contract of the latest that has */
    Digest ended_by;   /* the key that said so */
} ChangeRuns;

/* A zeroed one if nothing is recorded of it, or `change` is NULL. */
const ChangeRuns *runs_of(const Facts *facts, const char *change);
/* For what an agent is told in the midst of a run, and never for a decision that is recorded: as if
 * that run had ended well. */
void runs_suppose_end(Facts *facts, const char *change);
