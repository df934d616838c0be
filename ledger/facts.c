#include "ledger/facts.h"

#include <string.h>

typedef struct {
    Pool *pool;
    Pool *lasting;
    Focus focus;
    Conduct *conduct;
    VEC(Line) lines;
} Gathering;

FactKind facts_kind(EntryType type) {
    static const FactKind KINDS[ENTRY_TYPE_COUNT] = {
        [ENTRY_APPROVE] = FACT_OF_ALL,      [ENTRY_DELIVER] = FACT_OF_ALL,
        [ENTRY_INCIDENT] = FACT_OF_ALL,     [ENTRY_CLOSE] = FACT_OF_ALL,
        [ENTRY_REVOKE_KEY] = FACT_OF_ALL,   [ENTRY_VERIFY] = FACT_OF_SNAPSHOT,
        [ENTRY_REOPEN] = FACT_OF_SNAPSHOT,  [ENTRY_OVERRIDE] = FACT_OF_SNAPSHOT,
        [ENTRY_REVOKE] = FACT_OF_SNAPSHOT,  [ENTRY_REINSTATE] = FACT_OF_SNAPSHOT,
        [ENTRY_CONTROLS] = FACT_OF_ALL,     [ENTRY_MUTATION] = FACT_OF_SNAPSHOT,
        [ENTRY_SIGNOFF] = FACT_OF_SNAPSHOT, [ENTRY_CREDIT] = FACT_OF_ALL,
        [ENTRY_OUTCOME] = FACT_OF_ALL};
    return KINDS[type];
}

static bool gather(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Gathering *gathering = context;
    const Focus *focus = &gathering->focus;
    const FactKind kind = facts_kind(line->type);
    if (line->seq >= focus->before)
        return true;
    if (focus->change && !conduct_follow(gathering->lasting, gathering->conduct, focus, line,
                                         &ledger->roster, error))
        return ledger_damaged(ledger, line->seq, error);
    if (focus->skips_bonds &&
        (line->type == ENTRY_WARRANT || line->type == ENTRY_CREDIT || line->type == ENTRY_OUTCOME))
        return true;
    if (kind == FACT_OF_ALL || (line->type == ENTRY_WARRANT && line_has_bond(line)) ||
        (kind == FACT_OF_SNAPSHOT && focus->snapshot && line_mentions(line, focus->snapshot)))
        VEC_PUSH(gathering->pool, &gathering->lines, line_keep(gathering->pool, line));
    return true;
}

static History *history_of(Pool *pool, Facts *facts, const Digest *check) {
    History *history = index_get(&facts->histories, check->text);
    if (!history) {
        history = POOL_NEW(pool, History);
        index_put(pool, &facts->histories, pool_copy(pool, check->text, DIGEST_LENGTH), history);
    }
    return history;
}

static bool supersedes(const Finding *later, const Finding *earlier) {
    return later->result == earlier->result && later->cause == earlier->cause &&
           later->isolation == earlier->isolation && digest_equal(&later->key, &earlier->key) &&
           digest_equal(&later->runner, &earlier->runner) &&
           (later->time >= earlier->time || later->runner.text[0] == '\0');
}

void facts_add_verification(Pool *pool, Facts *facts, const Verification *verification) {
    if (!digest_equal(&verification->snapshot, &facts->snapshot))
        return;
    EACH (finding, verification->findings) {
        Findings *findings = &history_of(pool, facts, &finding->check_digest)->findings;
        Finding kept = *finding;
        size_t count = 0;
        kept.check = findings->count > 0 && same(findings->items[0].check, finding->check)
                         ? findings->items[0].check
                         : pool_printf(pool, "%s", finding->check);
        EACH (earlier, *findings)
            if (!supersedes(finding, earlier))
                findings->items[count++] = *earlier;
        findings->count = count;
        VEC_PUSH(pool, findings, kept);
    }
}

void facts_add_reopening(Pool *pool, Facts *facts, const Reopening *reopening) {
    if (digest_equal(&reopening->snapshot, &facts->snapshot))
        history_of(pool, facts, &reopening->check_digest)->reopening = *reopening;
}

void facts_add_override(Pool *pool, Facts *facts, const Override *override) {
    if (digest_equal(&override->snapshot, &facts->snapshot))
        VEC_PUSH(pool, &facts->overrides, *override);
}

void facts_add_revocation(Pool *pool, Facts *facts, const Revocation *revocation) {
    if (digest_equal(&revocation->snapshot, &facts->snapshot))
        VEC_PUSH(pool, &facts->revocations, *revocation);
}

static void reinstate(Facts *facts, const Revocation *reinstatement) {
    EACH (revocation, facts->revocations)
        if (digest_equal(&revocation->snapshot, &reinstatement->snapshot) &&
            same(revocation->action, reinstatement->action))
            revocation->reinstated = reinstatement->stamp;
}

static void close_incident(Facts *facts, const Closing *closing) {
    EACH (incident, facts->incidents)
        if (same(incident->id, closing->incident))
            incident->closing = *closing;
}

static void void_history(History *history, const Digest *key) {
    EACH (finding, history->findings)
        finding->is_void |= finding->result == RESULT_PASS && (digest_equal(&finding->key, key) ||
                                                               digest_equal(&finding->runner, key));
    if (digest_equal(&history->reopening.stamp.key, key))
        history->reopening = (Reopening){0};
}

void facts_void(Pool *pool, Facts *facts, const Digest *key) {
    approvals_void(pool, &facts->approvals, key);
    EACH (incident, facts->incidents)
        if (digest_equal(&incident->closing.stamp.key, key))
            incident->closing = (Closing){0};
    for (size_t i = 0; i < facts->histories.capacity; i++)
        if (facts->histories.slots[i].key)
            void_history(facts->histories.slots[i].value, key);
    /* It stays, ended, so that an earlier one that it has replaced does not come back. */
    EACH (override, facts->overrides)
        if (digest_equal(&override->stamp.key, key))
            override->until = 0;
    EACH (revocation, facts->revocations)
        if (digest_equal(&revocation->reinstated.key, key))
            revocation->reinstated = (Stamp){0};
    EACH (signoff, facts->signoffs)
        signoff->is_void |= digest_equal(&signoff->stamp.key, key);
    EACH (credit, facts->bonds.credits)
        credit->is_void |= digest_equal(&credit->stamp.key, key);
    EACH (run, facts->controls)
        run->is_void |= digest_equal(&run->stamp.key, key);
    EACH (run, facts->mutations)
        run->is_void |= digest_equal(&run->stamp.key, key) || digests_has(&run->runners, key);
}

static void add_mutation(Pool *pool, Facts *facts, const MutationRun *run) {
    if (digest_equal(&run->snapshot, &facts->snapshot))
        VEC_PUSH(pool, &facts->mutations, *run);
}

static void add_incident(Pool *pool, Facts *facts, const Incident *incident) {
    VEC_PUSH(pool, &facts->incidents, *incident);
    bonds_follow_incident(&facts->bonds, incident);
}

static bool add_signoff(Pool *pool, Facts *facts, const Entry *entry) {
    Signoff signoff;
    const bool is_sound = signoff_read(entry, &signoff);
    if (is_sound && digest_equal(&signoff.snapshot, &facts->snapshot))
        VEC_PUSH(pool, &facts->signoffs, signoff);
    return is_sound;
}

/* Nothing of these entries is kept but the names. */
static bool add_to_bonds(Pool *pool, Bonds *bonds, const Entry *entry) {
    SCOPED_POOL(local);
    WorldOutcome outcome;
    Credit credit;
    Bond bond;
    if (entry->type == ENTRY_OUTCOME && outcome_read(local, entry, &outcome)) {
        bonds_follow_outcome(bonds, &outcome);
    } else if (entry->type == ENTRY_CREDIT && credit_read(entry, &credit)) {
        credit.builder = pool_printf(pool, "%s", credit.builder);
        credit.stamp.by = pool_printf(pool, "%s", credit.stamp.by);
        VEC_PUSH(pool, &bonds->credits, credit);
    } else if (entry->type == ENTRY_WARRANT && bond_read(entry, &bond)) {
        bond.builder = pool_printf(pool, "%s", bond.builder);
        bond.action = pool_printf(pool, "%s", bond.action);
        bonds_hold(pool, bonds, &bond, entry->time);
    } else {
        return entry->type == ENTRY_WARRANT;
    }
    return true;
}

/* Texts point into the entry, so it must last as long as the pool. */
static bool add_lasting(Pool *pool, Facts *facts, const Entry *entry) {
    Approval approval;
    Reopening reopening;
    Override override;
    Revocation revocation;
    KeyRevocation revoked;
    Incident incident;
    Closing closing;
    const char *promise = NULL;
    ControlRun controls;
    MutationRun mutation;
    if (entry->type == ENTRY_APPROVE && approval_read(pool, entry, &approval))
        approvals_add(pool, &facts->approvals, &approval, facts->principals);
    else if (entry->type == ENTRY_REOPEN && reopening_read(entry, &reopening))
        facts_add_reopening(pool, facts, &reopening);
    else if (entry->type == ENTRY_OVERRIDE && override_read(entry, &override))
        facts_add_override(pool, facts, &override);
    else if (entry->type == ENTRY_REVOKE && revocation_read(entry, &revocation))
        facts_add_revocation(pool, facts, &revocation);
    else if (entry->type == ENTRY_REINSTATE && revocation_read(entry, &revocation))
        reinstate(facts, &revocation);
    else if (entry->type == ENTRY_DELIVER && delivery_read(entry, &promise))
        VEC_PUSH(pool, &facts->delivered, promise);
    else if (entry->type == ENTRY_INCIDENT && incident_read(pool, entry, &incident))
        add_incident(pool, facts, &incident);
    else if (entry->type == ENTRY_CLOSE && closing_read(entry, &closing))
        close_incident(facts, &closing);
    else if (entry->type == ENTRY_CONTROLS && control_run_read(entry, &controls))
        VEC_PUSH(pool, &facts->controls, controls);
    else if (entry->type == ENTRY_MUTATION && mutation_run_read(pool, entry, &mutation))
        add_mutation(pool, facts, &mutation);
    else if (entry->type != ENTRY_REVOKE_KEY || !key_revocation_read(entry->data, &revoked))
        return false;
    else if (revoked.is_compromised)
        facts_void(pool, facts, &revoked.id);
    return true;
}

bool facts_add(Pool *pool, Facts *facts, const Entry *entry) {
    SCOPED_POOL(local);
    Verification verification;
    Entry kept = *entry;
    /* Verifications are the bulk, so only their findings are kept, not their JSON. */
    if (entry->type == ENTRY_VERIFY) {
        const bool is_sound = verification_read(local, entry, &verification);
        if (is_sound)
            facts_add_verification(pool, facts, &verification);
        return is_sound;
    }
    if (entry->type == ENTRY_WARRANT || entry->type == ENTRY_CREDIT || entry->type == ENTRY_OUTCOME)
        return add_to_bonds(pool, &facts->bonds, entry);
    kept.actor = pool_printf(pool, "%s", entry->actor);
    kept.data = json_own(pool, json_incref(entry->data));
    return (entry->type == ENTRY_SIGNOFF ? add_signoff : add_lasting)(pool, facts, &kept);
}

static bool add_line(Pool *pool, const Ledger *ledger, const Line *line, Facts *facts,
                     Error *error) {
    SCOPED_POOL(local);
    Entry entry;
    if (!ledger_read_entry(local, ledger, line, &entry, error))
        return false;
    facts->principals = roster_principals(&ledger->roster, line->seq);
    /* Else a stolen key could stop every gate for good. */
    if (facts_add(pool, facts, &entry) ||
        roster_member(&ledger->roster, &entry.key)->compromised > 0)
        return true;
    error_set(error, "its data is malformed");
    return ledger_damaged(ledger, line->seq, error);
}

bool facts_focus(Pool *pool, Ledger *ledger, LedgerMode mode, Focus focus, Facts *facts,
                 Error *error) {
    SCOPED_POOL(local);
    Facts read = {.snapshot = focus.snapshot ? *focus.snapshot : DIGEST_ZERO};
    focus.before = focus.before > 0 ? focus.before : UINT64_MAX;
    Gathering gathering = {
        .pool = local, .lasting = pool, .focus = focus, .conduct = &read.conduct};
    /* These errors name entries by their numbers, and quote nothing of them. */
    if (!ledger_open(ledger, mode, (LedgerVisitor){gather, &gathering}, error))
        return FAIL_OPENLY(error);
    EACH (line, gathering.lines)
        if (!add_line(pool, ledger, line, &read, error))
            return FAIL_OPENLY(error);
    if (focus.is_during_run)
        conduct_suppose_run_ends(&read.conduct, focus.change);
    read.principals = roster_principals(&ledger->roster, focus.before);
    *facts = read;
    return true;
}

bool facts_read(Pool *pool, Ledger *ledger, LedgerMode mode, const Digest *snapshot, Facts *facts,
                Error *error) {
    return facts_focus(pool, ledger, mode, (Focus){.snapshot = snapshot}, facts, error);
}

const History *facts_history(const Facts *facts, const Digest *check) {
    return index_get(&facts->histories, check->text);
}

const Incident *facts_incident(const Facts *facts, const char *id) {
    EACH (incident, facts->incidents)
        if (same(incident->id, id))
            return incident;
    return NULL;
}

const Revocation *facts_revocation(const Facts *facts, const char *action) {
    const Revocation *latest = NULL;
    EACH (revocation, facts->revocations)
        if (same(revocation->action, action))
            latest = revocation;
    return latest;
}
