/* Builds facts from a ledger, by giving each entry to the rules that read entries of its type.
 *
 * Start from zeroed Facts with the snapshot set, and call facts_follow for each entry, in the
 * ledger's order. */
#pragma once

#include "gatekeeper/facts.h"

/* Whether a rule reads entries of this type. Rules whose topic is skipped do not count. */
bool facts_want(const Facts *facts, EntryType type);
/* Whether following a recorded decision, given by its data, could change the facts. */
bool facts_learn_from(const Facts *facts, EntryType type, const json_t *decision);
/* Follows one entry, but not into `facts->uncompromised`, which the caller gathers separately.
 * False if the entry is malformed, or if the event says that it is damaged. */
MUST_CHECK bool facts_follow(Pool *pool, Facts *facts, Event *event);
/* Follows an entry that this process has just appended, into `facts->uncompromised` too. */
MUST_CHECK bool facts_add(Pool *pool, Facts *facts, const Entry *entry);
/* Takes back all that a compromised key has allowed. */
void facts_void(Pool *pool, Facts *facts, const Digest *key);

/* Combines the facts about one snapshot, from `own`, with all other facts, from `common`. Facts
 * about changes come from `common` only if `has_change`. The result shares the memory of both. */
Facts facts_join(const Facts *common, const Facts *own, bool has_change);
