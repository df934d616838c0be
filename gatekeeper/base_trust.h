/* Whether a snapshot may be the base of a change when only the name of a ref points to it. A
 * builder can move a ref, so the snapshot must have earned a warrant, or a principal must have
 * accepted it.
 *
 * Set `snapshot` and `action`, call base_trust_follow for each line, and ask base_trust_stands. */
#pragma once

#include "gatekeeper/event.h"

typedef struct {
    Digest snapshot;
    /* The gate whose risk is measured from the snapshot, or NULL if it is to be the base of a
     * contract. A sign-off or a reset that was given for one of these does not serve the other. */
    const char *action;
    uint64_t warranted; /* the entry of its warrant, or 0 */
    uint64_t accepted;  /* the entry of a principal's sign-off or reset, or 0 */
} BaseTrust;

/* Takes every line of a ledger in turn. The event must have the key registry of the whole ledger,
 * so that a key which was declared compromised later vouches for nothing. */
void base_trust_follow(BaseTrust *base_trust, Event *event);
bool base_trust_stands(const BaseTrust *base_trust);
