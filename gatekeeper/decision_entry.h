/* The ledger entry that records a decision. spec/decisions.md lists its members.
 *
 * An audit reads the request back from the entry, decides again, and compares the two entries. So
 * the entry must hold every input that the rest of the ledger does not. */
#pragma once

#include "gatekeeper/decision.h"

EntryType decision_entry_type(const Decision *decision);
json_t *decision_json(const Decision *decision);
/* Reads the request behind a recorded decision. The caller fills in `request->gate`, which is the
 * gate named `action`. The edition may be newer than this program knows. False if the entry's data
 * is malformed. */
MUST_CHECK bool request_read(Pool *pool, const Entry *entry, const char **action, Request *request);
