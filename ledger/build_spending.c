#include "ledger/build_spending.h"

typedef struct {
    Pool *pool;
    const Digest *snapshot;
    Map changes;
    const Spending *maker; /* the change whose run last ended in `snapshot` */
} Tally;

/* Adds a member to `sum`, up to the largest integer of JSON. False if the member is absent. */
static bool add_to(uint64_t *sum, const json_t *object, const char *key) {
    uint64_t amount = 0;
    const bool is_there = json_get_count(object, key, &amount);
    *sum = *sum + amount < JSON_MAX_INTEGER ? *sum + amount : JSON_MAX_INTEGER;
    return is_there;
}

static bool tally_line(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    Tally *tally = context;
    const char *change = NULL;
    const char *builder = NULL;
    Entry entry;

    if (line->type != ENTRY_FINISH)
        return true;
    if (!ledger_read_entry(local, ledger, line, &entry, error))
        return false;
    if (!json_get_text(entry.data, "change", &change))
        return true;
    if (!json_get_text(entry.data, "builder", &builder))
        return true;

    Spending *spending = map_get(&tally->changes, change);
    if (!spending) {
        spending = POOL_NEW(tally->pool, Spending);
        spending->change = pool_printf(tally->pool, "%s", change);
        map_put(tally->pool, &tally->changes, spending->change, spending);
    }
    const json_t *reported = json_object_get(entry.data, "reported");
    spending->builder = pool_printf(tally->pool, "%s", builder);
    spending->runs += add_to(&spending->milliseconds, entry.data, "milliseconds");
    spending->has_report |= add_to(&spending->tokens, reported, "tokens");
    spending->has_report |= add_to(&spending->microdollars, reported, "microdollars");
    Digest made;
    if (json_get_digest(entry.data, "snapshot", &made) && digest_equal(&made, tally->snapshot))
        tally->maker = spending;
    return true;
}

bool spending_read(Pool *pool, Ledger *ledger, const char *usual, const Digest *snapshot,
                   Spending *spending, Error *error) {
    Tally tally = {.pool = pool, .snapshot = snapshot};
    const bool is_read =
        ledger_open(ledger, LEDGER_READ, (LedgerVisitor){tally_line, &tally}, error);
    const Spending *own = map_get(&tally.changes, usual);

    ledger_close(ledger);
    if (own)
        *spending = *own;
    else if (tally.maker)
        *spending = *tally.maker;
    else
        *spending = (Spending){.change = usual};
    return is_read;
}
