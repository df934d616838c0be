/* What all copies of a ledger have in common: the digest of its second entry.
 *
 * The first entry would not do. Older releases put no nonce in it, so it was the same in all
 * ledgers that one machine founded within a second. No command writes a first entry without a
 * second. */
#pragma once

#include "base/digest.h"

enum { IDENTITY_ENTRY = 2 };

typedef struct {
    Digest first;  /* of entry 1 */
    Digest digest; /* its text is empty if the ledger has no second entry */
} LedgerIdentity;

/* Reads the identity of the ledger in `folder`. Nothing is checked, so a caller that relies on the
 * identity must walk the chain too. */
LedgerIdentity identity_read(const char *folder);
/* The same, from a ledger's first lines in memory. */
LedgerIdentity identity_of_lines(const char *lines, size_t size);
