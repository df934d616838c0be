#include "gatekeeper/base_trust.h"

/* A contract's base may rest on a warrant of any gate, since every gate enforces the contract, or
 * on a reset, which names the snapshot whose files it accepts. The base for a gate's risk needs a
 * warrant or a sign-off for that very gate. */
static bool serves_purpose(const BaseTrust *base_trust, Event *event) {
    if (!base_trust->action)
        return event->type != ENTRY_SIGNOFF;
    return event->type != ENTRY_RESET && same(event_scan(event)->action, base_trust->action);
}

static bool vouches_for_snapshot(const BaseTrust *base_trust, Event *event) {
    if (!event_is_about(event, &base_trust->snapshot) || !serves_purpose(base_trust, event))
        return false;
    /* This checks the signature, which is costly, so it comes after the scan. */
    if (!event_entry(event))
        return false;
    return !key_registry_is_compromised(event->registry, &event->key, UINT64_MAX);
}

/* Revoking a warrant also ends our trust in later warrants, since their snapshots may still contain
 * the code that the revoked one let through. */
static void follow_revocation(BaseTrust *base_trust, Event *event) {
    const Entry *entry = event_entry(event);
    Revocation revocation;
    if (!entry || !revocation_read(entry, &revocation))
        return;
    const bool is_this_snapshot = digest_equal(&revocation.snapshot, &base_trust->snapshot);
    if (is_this_snapshot || revocation.warrant <= base_trust->warranted)
        base_trust->warranted = 0;
    if (is_this_snapshot)
        base_trust->accepted = 0;
}

void base_trust_follow(BaseTrust *base_trust, Event *event) {
    switch (event->type) {
    case ENTRY_WARRANT:
        if (vouches_for_snapshot(base_trust, event))
            base_trust->warranted = event->seq;
        break;
    case ENTRY_SIGNOFF:
    case ENTRY_RESET:
        if (vouches_for_snapshot(base_trust, event))
            base_trust->accepted = event->seq;
        break;
    case ENTRY_REVOKE:
        follow_revocation(base_trust, event);
        break;
    /* A warrant can depend on a key in many ways, also through other warrants. Rather than trace
     * them, we trust no warrant from before a compromise. */
    case ENTRY_REVOKE_KEY:
        if (key_registry_declares_compromise(event->registry, event->seq))
            base_trust->warranted = 0;
        break;
    default:
        break;
    }
}

bool base_trust_stands(const BaseTrust *base_trust) {
    return base_trust->warranted > 0 || base_trust->accepted > 0;
}
