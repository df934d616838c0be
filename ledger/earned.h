/* The latest warrants of one gate. */
#pragma once

#include "ledger/ledger.h"
#include "ledger/record.h"

typedef enum {
    HINDRANCE_NONE,
    HINDRANCE_DEPLOYING,  /* the end of its deployment is not recorded */
    HINDRANCE_UNSTARTED,  /* its deployment could not start */
    HINDRANCE_OVERRIDDEN, /* another snapshot has since been let through */
    HINDRANCE_REVOKED,
} Hindrance;

/* An entry's seq is 0 if there is none. */
typedef struct {
    Entry latest;
    Entry base;          /* the latest that no revocation or compromised key has put in doubt */
    Entry own;           /* the latest for the given snapshot */
    Entry same_snapshot; /* the latest of any gate for it */
    Hindrance hindrance; /* why the world need not show the latest */
} Earned;

/* Walks an open ledger. `snapshot` may be NULL. */
MUST_CHECK bool earned_read(Pool *pool, const Ledger *ledger, const char *action,
                            const Digest *snapshot, Earned *earned, Error *error);
/* What an incident says of the warrant that it is against. False if the entry is no warrant. */
MUST_CHECK bool earned_target(const Entry *entry, Target *target);
