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

/* Commits the store, and saves the data of a `verify` entry: `about`, with this one result. The
 * file stays locked until it is released or withdrawn. */
MUST_CHECK bool unrecorded_keep(Pool *pool, Store *store, const Verification *about,
                                const Evidence *evidence, Unrecorded *failure, Error *error);
/* Unlocks the file. Any process may then record the failure, as if its writer had died. */
void unrecorded_release(Unrecorded *failure);
/* Removes the file. If it was released, the caller must have the ledger open for writing, so that
 * no other process records it meanwhile. */
MUST_CHECK bool unrecorded_withdraw(Unrecorded *failure, Error *error);

/* Records every failure that is not locked. If there are any, this leaves the ledger closed. */
MUST_CHECK bool unrecorded_flush(Ledger *ledger, Error *error);
