/* The recorded results of each check on the snapshot. evidence.c states the rule that judges
 * them. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

/* The results of one exact version of a check on the snapshot, oldest first. Of findings that
 * differ in nothing that a gate asks about, only the latest is kept. */
typedef struct {
    Findings findings;
    Reopening reopening; /* the latest */
} History;

/* These two ignore records of other snapshots. */
void facts_add_verification(Pool *pool, Facts *facts, const Verification *verification);
void facts_add_reopening(Pool *pool, Facts *facts, const Reopening *reopening);
/* The history of the check with this digest, or NULL if it has none. */
const History *facts_history(const Facts *facts, const Digest *check);
