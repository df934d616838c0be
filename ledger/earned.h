/* The latest warrants of one gate. */
#pragma once

#include "ledger/ledger.h"
#include "ledger/record.h"

typedef struct {
    Entry latest;        /* its seq is 0 if there is none */
    Entry standing;      /* likewise: the latest that is neither revoked nor a compromised key's */
    Entry same_snapshot; /* likewise: the latest of any gate for the given snapshot */
} Earned;

/* Walks an open ledger. `snapshot` may be NULL. */
MUST_CHECK bool earned_read(Pool *pool, const Ledger *ledger, const char *action,
                            const Digest *snapshot, Earned *earned, Error *error);
/* What an incident says of the warrant that it is against. False if the entry is no warrant. */
MUST_CHECK bool earned_target(const Entry *entry, Target *target);
