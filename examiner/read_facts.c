#include "examiner/read_facts.h"

#include "gatekeeper/base_trust.h"
#include "gatekeeper/fact_gathering.h"

typedef struct {
    uint64_t seq;
    Digest key;
} Malformed;

typedef struct {
    Pool *pool;
    Facts *facts;
    uint64_t before;
    bool skips_compromised;
    VEC(Malformed) malformed;
} Reading;

static bool take_line(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(scratch);
    Reading *reading = context;
    const KeyRegistry *registry = &ledger->registry;
    Event event;

    /* Before any line is passed over: an entry that this build cannot read may tighten a gate. */
    if (!entry_require_extra(line->type, error))
        return false;
    if (line->seq >= reading->before || !facts_want(reading->facts, line->type))
        return true;
    if (reading->skips_compromised &&
        key_registry_is_compromised(registry, &line->key, reading->before))
        return true;
    reading->facts->principals = key_registry_principals(registry, line->seq);
    event_of_line(&event, scratch, line, registry, error);
    if (facts_follow(reading->pool, reading->facts, &event))
        return true;
    if (event.is_damaged)
        return ledger_damaged(ledger, line->seq, error);

    /* A later entry may declare this key compromised, so check_malformed judges at the end. */
    VEC_PUSH(reading->pool, &reading->malformed, (Malformed){line->seq, line->key});
    return true;
}

/* Malformed entries of a compromised key are excused. Otherwise a stolen key could stop every gate
 * for good. */
static bool check_malformed(const Reading *reading, const Ledger *ledger, Error *error) {
    EACH (entry, reading->malformed)
        if (!key_registry_is_compromised(&ledger->registry, &entry->key, UINT64_MAX)) {
            error_set(error, "its data is malformed");
            return ledger_damaged(ledger, entry->seq, error);
        }
    return true;
}

static Facts facts_before_any_entry(const FactScope *scope) {
    Facts facts = {.change = scope->change, .snapshot = DIGEST_ZERO};
    if (scope->snapshot)
        facts.snapshot = *scope->snapshot;
    else
        facts.skipped |= TOPIC_SNAPSHOT;
    if (scope->snapshot && scope->lineage)
        facts.lineage = scope->lineage;
    else
        facts.skipped |= TOPIC_LINEAGE;
    if (!scope->change)
        facts.skipped |= TOPIC_CHANGES;
    if (!scope->change || !scope->wants_questions)
        facts.skipped |= TOPIC_QUESTIONS;
    if (scope->skips_costly_facts)
        facts.skipped |= TOPIC_COSTLY;
    return facts;
}

static bool has_compromised_key(const KeyRegistry *registry, uint64_t before) {
    EACH (member, *registry)
        if (member->compromised > 0 && member->compromised < before)
            return true;
    return false;
}

/* The warrants were found by scanning lines. The signatures of those that decide the pinning are
 * checked here. */
static bool choose_pinning(const Ledger *ledger, Facts *facts, Error *error) {
    SCOPED_POOL(local);
    const PinningChoice choice = bases_choose(facts);
    Entry warrant;

    facts->pinning = choice.pinning;
    if (choice.predecessor) {
        if (!ledger_read_entry(local, ledger, &choice.predecessor->line, &warrant, error))
            return false;
        facts->landed_reference = choice.predecessor->reference;
    }
    if (!choice.warrant)
        return true;
    return ledger_read_entry(local, ledger, choice.warrant, &warrant, error);
}

static bool read_all(Pool *pool, Ledger *ledger, LedgerMode mode, const FactScope *scope,
                     Facts *facts, Error *error) {
    const uint64_t before = scope->before > 0 ? scope->before : UINT64_MAX;
    Reading reading = {.pool = pool, .facts = facts, .before = before};

    *facts = facts_before_any_entry(scope);
    if (!ledger_open(ledger, mode, (LedgerVisitor){take_line, &reading}, error))
        return false;
    if (!check_malformed(&reading, ledger, error))
        return false;
    facts->principals = key_registry_principals(&ledger->registry, before);
    if (facts->lineage && !choose_pinning(ledger, facts, error))
        return false;
    facts->landed = delivered_promises_in_snapshot(pool, facts);
    if (!has_compromised_key(&ledger->registry, before))
        return true;

    /* Read the facts a second time, without the entries of compromised keys. */
    facts->uncompromised = POOL_NEW(pool, Facts);
    *facts->uncompromised = facts_before_any_entry(scope);
    reading.facts = facts->uncompromised;
    reading.skips_compromised = true;
    if (!ledger_revisit(ledger, (LedgerVisitor){take_line, &reading}, error))
        return false;
    facts->uncompromised->principals = facts->principals;
    facts->uncompromised->landed = facts->landed;
    return true;
}

bool facts_read_scope(Pool *pool, Ledger *ledger, LedgerMode mode, FactScope scope, Facts *facts,
                      Error *error) {
    Facts read;
    /* A builder may see these errors: they name entries by number, and quote nothing of them. */
    if (!read_all(pool, ledger, mode, &scope, &read, error))
        return FAIL_OPENLY(error);
    if (scope.is_during_run)
        runs_suppose_end(&read, scope.change);
    *facts = read;
    return true;
}

bool facts_read(Pool *pool, Ledger *ledger, LedgerMode mode, const Digest *snapshot, Facts *facts,
                Error *error) {
    return facts_read_scope(pool, ledger, mode, (FactScope){.snapshot = snapshot}, facts, error);
}

static bool search_line(void *search, const Ledger *ledger, const Line *line, Error *error) {
    (void)error;
    latest_warrants_follow(search, line, &ledger->registry);
    return true;
}

static bool read_if_found(Pool *pool, const Ledger *ledger, const Line *line, Entry *entry,
                          Error *error) {
    if (!line)
        return true;
    return ledger_read_entry(pool, ledger, line, entry, error);
}

bool latest_warrants_read(Pool *pool, const Ledger *ledger, const char *action,
                          const Digest *snapshot, LatestWarrants *latest, Error *error) {
    SCOPED_POOL(local);
    WarrantSearch *search = latest_warrants_start(local, action, snapshot);

    if (!ledger_revisit(ledger, (LedgerVisitor){search_line, search}, error))
        return false;
    const WarrantLines found = latest_warrants_finish(search);
    *latest = (LatestWarrants){.caveat = found.caveat};
    if (!read_if_found(pool, ledger, found.latest, &latest->latest, error))
        return false;
    if (!read_if_found(pool, ledger, found.base, &latest->base, error))
        return false;
    if (!read_if_found(pool, ledger, found.own, &latest->own, error))
        return false;
    return read_if_found(pool, ledger, found.same_snapshot, &latest->same_snapshot, error);
}

static bool follow_base_trust(void *base_trust, const Ledger *ledger, const Line *line,
                              Error *error) {
    SCOPED_POOL(scratch);
    Event event;
    event_of_line(&event, scratch, line, &ledger->registry, error);
    base_trust_follow(base_trust, &event);
    if (event.is_damaged)
        return ledger_damaged(ledger, line->seq, error);
    return true;
}

bool base_trust_read(const Ledger *ledger, const Digest *snapshot, const char *action,
                     bool *is_trusted, Error *error) {
    BaseTrust base_trust = {.snapshot = *snapshot, .action = action};
    if (!ledger_revisit(ledger, (LedgerVisitor){follow_base_trust, &base_trust}, error))
        return FAIL_OPENLY(error);
    *is_trusted = base_trust_stands(&base_trust);
    return true;
}
