#include "gatekeeper/base_trust.h"

/* Every gate holds a change to the contract. A reset names a snapshot where it accepts its files.
 */
static bool serves_purpose(const BaseTrust *base_trust, Event *event) {
    if (!base_trust->action)
        return event->type != ENTRY_SIGNOFF;
    return event->type != ENTRY_RESET && same(event_scan(event)->action, base_trust->action);
}

static bool is_sound_word_on(const BaseTrust *base_trust, Event *event) {
    if (!event_is_about(event, &base_trust->snapshot) || !serves_purpose(base_trust, event))
        return false;
    return event_entry(event) &&
           !key_registry_is_compromised(event->registry, &event->key, UINT64_MAX);
}

/* A warrant that came after the revoked one may still hold what that let through. */
static void follow_revocation(BaseTrust *base_trust, Event *event) {
    const Entry *entry = event_entry(event);
    Revocation revocation;
    if (!entry || !revocation_read(entry, &revocation))
        return;
    const bool is_own = digest_equal(&revocation.snapshot, &base_trust->snapshot);
    if (is_own || revocation.warrant <= base_trust->warranted)
        base_trust->warranted = 0;
    if (is_own)
        base_trust->accepted = 0;
}

void base_trust_follow(BaseTrust *base_trust, Event *event) {
    switch (event->type) {
    case ENTRY_WARRANT:
        if (is_sound_word_on(base_trust, event))
            base_trust->warranted = event->seq;
        break;
    case ENTRY_SIGNOFF:
    case ENTRY_RESET:
        if (is_sound_word_on(base_trust, event))
            base_trust->accepted = event->seq;
        break;
    case ENTRY_REVOKE:
        follow_revocation(base_trust, event);
        break;
    /* A warrant can rest on a key in many ways, and on other warrants that do. */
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
