/* Failures on their way to the ledger.
 *
 * Each is first a file in the ledger's folder, which needs neither the lock nor the remote. So it
 * outlasts a writer that is killed, and whoever next examines or judges a snapshot records it. */
#pragma once

#include "ledger/evidence.h"

typedef struct {
    const char *path; /* NULL if there is no such file */
    int lock;         /* nobody records it while this is open */
} Unrecorded;

/* Commits the store, and keeps a `verify` entry that says what `about` does, with this one result.
 * It is locked at first. */
MUST_CHECK bool unrecorded_keep(Pool *pool, Store *store, const Verification *about,
                                const Evidence *evidence, Unrecorded *failure, Error *error);
/* From then on anyone records it, as they would if its writer died. */
void unrecorded_release(Unrecorded *failure);
/* For one that is released, the caller has the ledger open for writing. */
MUST_CHECK bool unrecorded_withdraw(Unrecorded *failure, Error *error);

/* Records all that are not locked. If there are any, it leaves the ledger closed. */
MUST_CHECK bool unrecorded_flush(Ledger *ledger, Error *error);
