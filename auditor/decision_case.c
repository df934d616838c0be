#include "auditor/decision_case.h"

#include "auditor/baseline_restore.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    EntryChoice choice;
    Buf bytes;
    Line found;
} Search;

static bool is_wanted(const Search *search, const Line *line) {
    const EntryChoice *choice = &search->choice;
    if (choice->seq > 0)
        return line->seq == choice->seq;
    if (!entry_is_decision(line->type))
        return false;
    LineScan scan;
    line_scan(line, &scan);
    if (choice->action && !same(scan.action, choice->action))
        return false;
    return !choice->snapshot || digest_equal(&scan.snapshot, choice->snapshot);
}

static bool keep_if_wanted(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Search *search = context;
    (void)ledger;
    (void)error;

    if (is_wanted(search, line)) {
        buf_set_size(&search->bytes, 0);
        buf_add(&search->bytes, line->bytes, line->size);
        search->found = *line;
        search->found.bytes = search->bytes.data;
    }
    return true;
}

static bool matches(const Entry *entry, const EntryChoice *choice) {
    const char *action = NULL;
    Digest snapshot;

    if (choice->action) {
        if (!json_get_text(entry->data, "action", &action))
            return false;
        if (!same(action, choice->action))
            return false;
    }
    if (!choice->snapshot)
        return true;
    if (!json_get_digest(entry->data, "snapshot", &snapshot))
        return false;
    return digest_equal(&snapshot, choice->snapshot);
}

static bool fail_no_decision(const EntryChoice *choice, Error *error) {
    SCOPED_POOL(local);
    const char *on_action = "";
    const char *for_snapshot = "";

    if (choice->action)
        on_action = pool_printf(local, " on %s", choice->action);
    if (choice->snapshot)
        for_snapshot =
            pool_printf(local, " for snapshot %s", digest_short(local, choice->snapshot));
    error_set(error, "no decision%s is recorded%s", on_action, for_snapshot);
    error_set_advice(error, "`warrant gate %s` makes one.",
                     choice->action ? choice->action : "ACTION");
    return FAIL_AS_NO(error);
}

bool decision_case_find(Pool *pool, Ledger *ledger, LedgerMode mode, EntryChoice choice,
                        Entry *entry, Error *error) {
    SCOPED_POOL(local);
    const char *action = choice.action ? choice.action : "";
    Search search = {.choice = choice, .bytes = buf_new(local)};

    if (!ledger_open(ledger, mode, (LedgerVisitor){keep_if_wanted, &search}, error))
        return false;
    if (!search.found.bytes && choice.seq > 0)
        return FAIL(error, "there is no entry %" PRIu64 ": the ledger has %" PRIu64, choice.seq,
                    ledger->state.count);
    if (!search.found.bytes)
        return fail_no_decision(&choice, error);

    /* The search only scanned lines. Check the signature of the one found, and match it again. */
    if (!ledger_read_entry(pool, ledger, &search.found, entry, error))
        return false;
    if (!matches(entry, &choice))
        return FAIL(error, "entry %" PRIu64 " is no decision on %s%s", entry->seq, action,
                    choice.snapshot ? " for this snapshot" : "");
    return true;
}

static const char *find_withdrawal(Pool *pool, const Ledger *ledger, const DecisionCase *opened) {
    const Gate *gate = opened->decision.request.gate;
    EACH (revocation, opened->now.revocations)
        if (revocation->stamp.seq > opened->entry.seq &&
            derive_rests_on(&opened->baseline.policy, gate, revocation->action))
            return pool_printf(pool, "entry %" PRIu64 " has revoked the warrant for %s: %s",
                               revocation->stamp.seq, revocation->action, revocation->reason);
    const RegisteredKey *member =
        derive_compromised(&ledger->registry, &opened->entry, &opened->decision, &opened->before);
    if (!member)
        return NULL;
    return pool_printf(pool,
                       "it rests on the key %s, which entry %" PRIu64 " has declared compromised",
                       member->name, member->compromised);
}

/* Restores the checks that bind. Each is completed in place, because the decision points at it. */
static bool restore_binding(Pool *pool, const Store *store, DecisionCase *opened, Error *error) {
    Checks *checks = &opened->baseline.checks;
    EACH (check, opened->decision.binding) {
        if (!restore_has_check(store, *check))
            continue;
        Check *writable = &checks->items[*check - checks->items];
        if (!restore_check(pool, store, &opened->baseline, writable, error))
            return false;
    }
    return true;
}

/* Reads what the decision was about: its action, snapshot and baseline. */
static bool read_subject(const Entry *entry, DecisionCase *opened, Digest *baseline) {
    if (!json_get_text(entry->data, "action", &opened->action))
        return false;
    if (!json_get_digest(entry->data, "snapshot", &opened->snapshot))
        return false;
    return json_get_digest(entry->data, "baseline", baseline);
}

bool decision_case_open(Pool *pool, Ledger *ledger, LedgerMode mode, const Entry *entry,
                        DecisionCase *opened, Error *error) {
    Digest baseline;
    *opened = (DecisionCase){.entry = *entry};
    if (!entry_is_decision(entry->type)) {
        error_set(error, "entry %" PRIu64 " is of the type %s, and no decision", entry->seq,
                  entry_type_name(entry->type));
        return FAIL_ADVISING(error, "`warrant log --type warrant --type denial` lists them.");
    }
    if (!read_subject(entry, opened, &baseline))
        return FAIL(error, "entry %" PRIu64 ": its data is malformed", entry->seq);
    if (!derive_check_edition(&ledger->registry, entry, error))
        return FAIL_WITHIN(error, "entry %" PRIu64, entry->seq);

    /* The ledger is read twice: to its end for what has happened since, and up to the entry for
     * what the gatekeeper knew. */
    FactScope scope = {.snapshot = &opened->snapshot,
                       .change = json_string_value(json_object_get(entry->data, "change"))};
    if (!facts_read_scope(pool, ledger, mode, scope, &opened->now, error))
        return false;
    scope.before = entry->seq;
    if (!facts_read_scope(pool, ledger, mode, scope, &opened->before, error))
        return false;

    if (!restore_baseline(pool, &ledger->store, &baseline, &opened->baseline, error))
        return FAIL_WITHIN(error, "entry %" PRIu64 ": its baseline", entry->seq);
    const Derivation derived = derive_decision(pool, entry, &opened->baseline, &opened->before);
    if (!derived.decision.request.gate)
        return FAIL(error, "entry %" PRIu64 " is false: %s", entry->seq, derived.falsehood);
    opened->decision = derived.decision;
    opened->before.pinning = derived.decision.request.pinning;
    opened->now.pinning = derived.decision.request.pinning;
    opened->falsehood = derived.falsehood;
    if (entry->type == ENTRY_WARRANT)
        opened->withdrawal = find_withdrawal(pool, ledger, opened);
    if (!restore_binding(pool, &ledger->store, opened, error))
        return FAIL_WITHIN(error, "entry %" PRIu64 ": its checks", entry->seq);
    return true;
}

static int compare_grounds(const void *left, const void *right) {
    const Check *first = ((const Ground *)left)->check;
    const Check *second = ((const Ground *)right)->check;
    return (first > second) - (first < second);
}

const Finding *decision_case_finding(const DecisionCase *opened, const Check *check) {
    const Decision *decision = &opened->decision;
    const Ground *ground = NULL;

    if (decision->grounds.count > 0)
        ground = bsearch(&(Ground){.check = check}, decision->grounds.items,
                         decision->grounds.count, sizeof(Ground), compare_grounds);
    if (ground)
        return ground->pass;
    const Standing standing = standing_of(&opened->before, check);
    return standing_finding(&standing);
}

bool decision_case_require_warrant(const DecisionCase *opened, Error *error) {
    const uint64_t seq = opened->entry.seq;
    if (opened->falsehood) {
        error_set(error, "entry %" PRIu64 " is false: %s", seq, opened->falsehood);
        return FAIL_AS_NO(error);
    }
    if (opened->entry.type != ENTRY_WARRANT) {
        error_set(error, "entry %" PRIu64 ", the decision on %s, is no warrant: it says %s", seq,
                  opened->action, VERDICT_NAMES[opened->decision.verdict]);
        error_set_advice(error, "`warrant why %" PRIu64 "` tells why. --entry takes another one.",
                         seq);
        return FAIL_AS_NO(error);
    }
    return true;
}

typedef struct {
    const Digest *baseline;
    bool was_approved;
} ApprovalSearch;

static bool look_for_approval(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    ApprovalSearch *search = context;
    Digest baseline;
    Entry entry;

    if (search->was_approved || line->type != ENTRY_APPROVE)
        return true;
    if (!ledger_read_entry(local, ledger, line, &entry, error))
        return false;
    if (!json_get_digest(entry.data, "baseline", &baseline))
        return true;
    search->was_approved = digest_equal(&baseline, search->baseline) &&
                           key_registry_member(&ledger->registry, &entry.key)->compromised == 0;
    return true;
}

bool decision_case_was_approved(const Ledger *ledger, const Digest *baseline, bool *was_approved,
                                Error *error) {
    ApprovalSearch search = {.baseline = baseline};
    const bool was_read =
        ledger_revisit(ledger, (LedgerVisitor){look_for_approval, &search}, error);
    *was_approved = search.was_approved;
    return was_read;
}
