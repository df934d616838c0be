/* Notes the newest edition of the rules that any decision on the ledger has named. This rule never
 * denies.
 *
 * An audit holds later warrants to that edition. Otherwise a gatekeeper could name an older edition
 * whose rules suit it better. */
#include "gatekeeper/rule.h"

static bool follow(Pool *pool, Facts *facts, Event *event) {
    (void)pool;

    /* Once the newest edition has been seen, later decisions need not even be scanned. */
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
