/* The latest warrants of one gate, and which of them the next change is measured against.
 *
 * latest_warrants_start; latest_warrants_follow for each line; latest_warrants_finish. Only the few
 * lines that are found need then be parsed, and have their signatures checked. */
#pragma once

#include "ledger/entry_data.h"

/* Why the world need not show the latest warrant. */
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
    Entry same_snapshot; /* the latest of any gate for it */
    WarrantCaveat caveat;
} LatestWarrants;

/* The lines of those, each NULL if there is none. */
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

/* What an incident says of the warrant that it is against. False if the entry is no warrant. */
MUST_CHECK bool warrant_target(const Entry *entry, Target *target);
