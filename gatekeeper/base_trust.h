/* Whether a snapshot may be the base of a change when only a ref's name points to it. A builder
 * can move a ref, so the snapshot must have earned a warrant, or a principal must have accepted it.
 */
#pragma once

#include "gatekeeper/event.h"

/* The numbers are those of entries, and 0 for none. */
typedef struct {
    Digest snapshot;
    /* The gate whose risk is measured from it; or NULL if a contract's files are. A word that was
     * given for one purpose vouches for no other. */
    const char *action;
    uint64_t warranted;
    uint64_t accepted;
} BaseTrust;

/* Takes every line of a ledger in turn, with the registry of the whole. */
void base_trust_follow(BaseTrust *base_trust, Event *event);
bool base_trust_stands(const BaseTrust *base_trust);
