/* Finds the latest warrants of one gate, and the one that the next change's risk is measured
 * against.
 *
 * Call latest_warrants_start, then latest_warrants_follow for each line, then
 * latest_warrants_finish. The search only scans lines. The caller parses the few lines that are
 * found, and checks their signatures. */
#pragma once

#include "ledger/entry_data.h"

/* Why the snapshot of the latest warrant may not be the one that is in use. */
typedef enum {
    CAVEAT_NONE,
    CAVEAT_DEPLOYING,  /* the end of its deployment is not recorded */
    CAVEAT_UNSTARTED,  /* its deployment could not start */
    CAVEAT_OVERRIDDEN, /* another snapshot has since been let through */
    CAVEAT_REVOKED,
} WarrantCaveat;

/* An entry's seq is 0 if there is none. */
typedef struct {
    Entry latest;
    Entry base;          /* the latest that no revocation or compromised key has put in doubt */
    Entry own;           /* the latest for the given snapshot */
    Entry same_snapshot; /* the latest for the given snapshot, of any gate */
    WarrantCaveat caveat;
} LatestWarrants;

/* The unparsed lines of LatestWarrants, each NULL if there is none. */
typedef struct {
    const Line *latest;
    const Line *base;
    const Line *own;
    const Line *same_snapshot;
    WarrantCaveat caveat;
} WarrantLines;

typedef struct WarrantSearch WarrantSearch;

/* `snapshot` may be NULL. */
WarrantSearch *latest_warrants_start(Pool *pool, const char *action, const Digest *snapshot);
void latest_warrants_follow(WarrantSearch *search, const Line *line, const KeyRegistry *registry);
WarrantLines latest_warrants_finish(const WarrantSearch *search);

/* Reads what an incident records about the warrant that it is against. False if the entry is not a
 * warrant. */
MUST_CHECK bool warrant_target(const Entry *entry, Target *target);
