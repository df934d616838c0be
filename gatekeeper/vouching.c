#include "gatekeeper/vouching.h"

/* Every gate holds a change to the contract. A reset names a snapshot where it accepts its files.
 */
static bool serves_purpose(const Vouching *vouching, Event *event) {
    if (!vouching->action)
        return event->type != ENTRY_SIGNOFF;
    return event->type != ENTRY_RESET && same(event_scan(event)->action, vouching->action);
}

static bool is_sound_word_on(const Vouching *vouching, Event *event) {
    if (!event_is_about(event, &vouching->snapshot) || !serves_purpose(vouching, event))
        return false;
    return event_entry(event) && !roster_is_compromised(event->roster, &event->key, UINT64_MAX);
}

/* A warrant that came after the revoked one may still hold what that let through. */
static void follow_revocation(Vouching *vouching, Event *event) {
    const Entry *entry = event_entry(event);
    Revocation revocation;
    if (!entry || !revocation_read(entry, &revocation))
        return;
    const bool is_own = digest_equal(&revocation.snapshot, &vouching->snapshot);
    if (is_own || revocation.warrant <= vouching->warranted)
        vouching->warranted = 0;
    if (is_own)
        vouching->accepted = 0;
}

void vouching_follow(Vouching *vouching, Event *event) {
    switch (event->type) {
    case ENTRY_WARRANT:
        if (is_sound_word_on(vouching, event))
            vouching->warranted = event->seq;
        break;
    case ENTRY_SIGNOFF:
    case ENTRY_RESET:
        if (is_sound_word_on(vouching, event))
            vouching->accepted = event->seq;
        break;
    case ENTRY_REVOKE:
        follow_revocation(vouching, event);
        break;
    /* A warrant can rest on a key in many ways, and on other warrants that do. */
    case ENTRY_REVOKE_KEY:
        if (roster_declares_compromise(event->roster, event->seq))
            vouching->warranted = 0;
        break;
    default:
        break;
    }
}

bool vouching_stands(const Vouching *vouching) {
    return vouching->warranted > 0 || vouching->accepted > 0;
}
