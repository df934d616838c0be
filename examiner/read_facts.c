#include "examiner/read_facts.h"

#include "gatekeeper/vouching.h"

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
    const Roster *roster = &ledger->roster;
    Event event;
    if (line->seq >= reading->before || !facts_want(reading->facts, line->type))
        return true;
    if (reading->skips_compromised && roster_is_compromised(roster, &line->key, reading->before))
        return true;
    reading->facts->principals = roster_principals(roster, line->seq);
    event_of_line(&event, scratch, line, roster, error);
    if (facts_follow(reading->pool, reading->facts, &event))
        return true;
    if (event.is_damaged)
        return ledger_damaged(ledger, line->seq, error);
    VEC_PUSH(reading->pool, &reading->malformed, (Malformed){line->seq, line->key});
    return true;
}

/* A compromised key's entries are excused, or a stolen key could stop every gate for good. */
static bool check_malformed(const Reading *reading, const Ledger *ledger, Error *error) {
    EACH (entry, reading->malformed)
        if (!roster_is_compromised(&ledger->roster, &entry->key, UINT64_MAX)) {
            error_set(error, "its data is malformed");
            return ledger_damaged(ledger, entry->seq, error);
        }
    return true;
}

static Facts facts_before_any_entry(const Focus *focus) {
    Facts facts = {.change = focus->change, .snapshot = DIGEST_ZERO};
    if (focus->snapshot)
        facts.snapshot = *focus->snapshot;
    else
        facts.skipped |= TOPIC_SNAPSHOT;
    if (focus->snapshot && focus->lineage)
        facts.lineage = focus->lineage;
    else
        facts.skipped |= TOPIC_LINEAGE;
    if (!focus->change)
        facts.skipped |= TOPIC_CHANGES;
    if (!focus->change || !focus->wants_questions)
        facts.skipped |= TOPIC_QUESTIONS;
    if (focus->skips_bonds)
        facts.skipped |= TOPIC_BONDS;
    return facts;
}

static bool has_compromised_key(const Roster *roster, uint64_t before) {
    EACH (member, *roster)
        if (member->compromised > 0 && member->compromised < before)
            return true;
    return false;
}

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
    return !choice.warrant || ledger_read_entry(local, ledger, choice.warrant, &warrant, error);
}

static bool read_all(Pool *pool, Ledger *ledger, LedgerMode mode, const Focus *focus, Facts *facts,
                     Error *error) {
    const uint64_t before = focus->before > 0 ? focus->before : UINT64_MAX;
    Reading reading = {.pool = pool, .facts = facts, .before = before};
    *facts = facts_before_any_entry(focus);
    if (!ledger_open(ledger, mode, (LedgerVisitor){take_line, &reading}, error) ||
        !check_malformed(&reading, ledger, error))
        return false;
    facts->principals = roster_principals(&ledger->roster, before);
    if (facts->lineage && !choose_pinning(ledger, facts, error))
        return false;
    facts->landed = landings_promises(pool, facts);
    if (!has_compromised_key(&ledger->roster, before))
        return true;

    facts->sound = POOL_NEW(pool, Facts);
    *facts->sound = facts_before_any_entry(focus);
    reading.facts = facts->sound;
    reading.skips_compromised = true;
    if (!ledger_revisit(ledger, (LedgerVisitor){take_line, &reading}, error))
        return false;
    facts->sound->principals = facts->principals;
    facts->sound->landed = facts->landed;
    return true;
}

bool facts_focus(Pool *pool, Ledger *ledger, LedgerMode mode, Focus focus, Facts *facts,
                 Error *error) {
    Facts read;
    /* These errors name entries by their numbers, and quote nothing of them. */
    if (!read_all(pool, ledger, mode, &focus, &read, error))
        return FAIL_OPENLY(error);
    if (focus.is_during_run)
        runs_suppose_end(&read, focus.change);
    *facts = read;
    return true;
}

bool facts_read(Pool *pool, Ledger *ledger, LedgerMode mode, const Digest *snapshot, Facts *facts,
                Error *error) {
    return facts_focus(pool, ledger, mode, (Focus){.snapshot = snapshot}, facts, error);
}

static bool search_line(void *search, const Ledger *ledger, const Line *line, Error *error) {
    (void)error;
    latest_warrants_follow(search, line, &ledger->roster);
    return true;
}

static bool read_found(Pool *pool, const Ledger *ledger, const Line *line, Entry *entry,
                       Error *error) {
    return !line || ledger_read_entry(pool, ledger, line, entry, error);
}

bool latest_warrants_read(Pool *pool, const Ledger *ledger, const char *action,
                          const Digest *snapshot, LatestWarrants *latest, Error *error) {
    SCOPED_POOL(local);
    WarrantSearch *search = latest_warrants_start(local, action, snapshot);
    if (!ledger_revisit(ledger, (LedgerVisitor){search_line, search}, error))
        return false;
    const WarrantLines found = latest_warrants_finish(search);
    *latest = (LatestWarrants){.hindrance = found.hindrance};
    return read_found(pool, ledger, found.latest, &latest->latest, error) &&
           read_found(pool, ledger, found.base, &latest->base, error) &&
           read_found(pool, ledger, found.own, &latest->own, error) &&
           read_found(pool, ledger, found.same_snapshot, &latest->same_snapshot, error);
}

static bool vouch_line(void *vouching, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(scratch);
    Event event;
    event_of_line(&event, scratch, line, &ledger->roster, error);
    vouching_follow(vouching, &event);
    return !event.is_damaged || ledger_damaged(ledger, line->seq, error);
}

bool vouching_read(const Ledger *ledger, const Digest *snapshot, const char *action,
                   bool *is_vouched, Error *error) {
    Vouching vouching = {.snapshot = *snapshot, .action = action};
    if (!ledger_revisit(ledger, (LedgerVisitor){vouch_line, &vouching}, error))
        return FAIL_OPENLY(error);
    *is_vouched = vouching_stands(&vouching);
    return true;
}
