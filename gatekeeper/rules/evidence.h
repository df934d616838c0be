/* Each check that a gate binds must have passed on this snapshot, with no failure standing, and
 * be as strong, as isolated and as fresh as the gate demands. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

/* What has happened to one exact check on the snapshot, oldest first. Of the findings that differ
 * in nothing that a gate asks about, only the latest is kept. */
typedef struct {
    Findings findings;
    Reopening reopening; /* the latest */
} History;

/* These pass over records of other snapshots. */
void facts_add_verification(Pool *pool, Facts *facts, const Verification *verification);
void facts_add_reopening(Pool *pool, Facts *facts, const Reopening *reopening);
/* NULL if there is none. */
const History *facts_history(const Facts *facts, const Digest *check);
