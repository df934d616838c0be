/* The newest edition that a ledger has seen. An audit holds later warrants to it, or a gatekeeper
 * could choose the rules that suit it. */
#include "gatekeeper/rule.h"

static bool follow(Pool *pool, Facts *facts, Event *event) {
    (void)pool;
    if (facts->edition < EDITION_NEWEST && event_scan(event)->edition > facts->edition)
        facts->edition = event_scan(event)->edition;
    return true;
}

static bool learns_from(const Facts *facts, const json_t *decision) {
    uint64_t edition = 0;
    return json_get_count(decision, "edition", &edition) && edition > facts->edition;
}

const Rule RULE_EDITIONS = {.since = EDITION_2,
                            .reads = TYPE(WARRANT) | TYPE(DENIAL) | TYPE(OVERRIDDEN),
                            .topic = TOPIC_LEDGER,
                            .follow = follow,
                            .learns_from = learns_from};
