/* What all copies of a ledger have in common: the digest of its second entry.
 *
 * The first would not do. Before it held a nonce, it was the same in all ledgers that one
 * machine founded within a second. No command writes a first entry without a second. */
#pragma once

#include "base/digest.h"

enum { IDENTITY_ENTRY = 2 };

typedef struct {
    Digest first;  /* of entry 1 */
    Digest digest; /* its text is empty if the ledger has no second entry */
} LedgerIdentity;

/* Of the ledger in `folder`. Nothing is checked: whoever relies on it walks the chain too. */
LedgerIdentity identity_read(const char *folder);
/* The same, of a ledger's first lines. */
LedgerIdentity identity_of_lines(const char *lines, size_t size);
