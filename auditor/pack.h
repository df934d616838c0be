/* A pack: one tar with all that a stranger needs to check one warrant. SPEC.md defines it, and
 * auditor/pack_audit.h reads it. */
#pragma once

#include "auditor/decision_case.h"

#define PACK_MANIFEST "pack.json"
#define PACK_LEDGER "ledger.jsonl"
#define PACK_SNAPSHOT "snapshot.tar"
#define PACK_PINNED "pinned/%s.tar"
#define PACK_TYPE "application/vnd.warrant.pack+json"

/* The objects that belong in the warrant's pack, sorted. This also checks its evidence. */
MUST_CHECK bool pack_objects(Pool *pool, const Ledger *ledger, const DecisionCase *warrant,
                             bool with_hidden, Digests *objects, Error *error);
/* The snapshots that the warrant's checks took their tests from, sorted, without its own. */
Digests pack_pinned(Pool *pool, const DecisionCase *warrant, bool with_hidden);

typedef struct {
    const Ledger *ledger; /* open */
    const DecisionCase *warrant;
    const Key *key;
    bool with_hidden;
} PackOptions;

MUST_CHECK bool pack_write(const PackOptions *options, Sink sink, Error *error);
