#include "extras/outcomes/lib/bond_entries.h"

#include "base/clock.h"

const char *const BOND_NAMES[] = {"held", "honored", "slashed", "reclaimed", NULL};

json_t *credit_json(const Credit *credit) {
    return json_build("{ss so}", "builder", credit->builder, "amount", json_count(credit->amount));
}

json_t *bond_terms_json(const Bond *bond) {
    SCOPED_POOL(local);

    json_t *object = json_build("{}");
    json_put(object, "builder", json_string(bond->builder));
    json_put(object, "amount", json_count(bond->amount));
    json_put(object, "probes", json_string(bond->probes.text));
    json_put(object, "until", json_string(clock_format(local, bond->until)));
    return object;
}

static bool amount_read(const json_t *data, const char **builder, uint64_t *amount) {
    if (!json_get_text(data, "builder", builder))
        return false;
    if (!json_get_count(data, "amount", amount))
        return false;
    return *amount <= MOST_AMOUNT;
}

bool credit_read(const Entry *entry, Credit *credit) {
    *credit = (Credit){.stamp = stamp_of(entry)};
    return amount_read(entry->data, &credit->builder, &credit->amount);
}

bool bond_read(const Entry *entry, Bond *bond) {
    const json_t *terms = json_object_get(entry->data, "bond");
    const char *until = NULL;
    *bond = (Bond){.warrant = entry->seq};
    if (!amount_read(terms, &bond->builder, &bond->amount))
        return false;
    if (!json_get_digest(terms, "probes", &bond->probes))
        return false;
    if (!json_get_text(terms, "until", &until))
        return false;
    if (!clock_parse(until, &bond->until))
        return false;
    if (!json_get_text(entry->data, "action", &bond->action))
        return false;
    return json_get_digest(entry->data, "snapshot", &bond->snapshot);
}
