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

static bool look_at(void *context, const Ledger *ledger, const Line *line, Error *error) {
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
    return (!choice->action ||
            (json_get_text(entry->data, "action", &action) && same(action, choice->action))) &&
           (!choice->snapshot || (json_get_digest(entry->data, "snapshot", &snapshot) &&
                                  digest_equal(&snapshot, choice->snapshot)));
}

bool decision_case_find(Pool *pool, Ledger *ledger, LedgerMode mode, EntryChoice choice,
                        Entry *entry, Error *error) {
    SCOPED_POOL(local);
    const char *action = choice.action ? choice.action : "";
    Search search = {.choice = choice, .bytes = buf_new(local)};
    if (!ledger_open(ledger, mode, (LedgerVisitor){look_at, &search}, error))
        return false;
    if (!search.found.bytes && choice.seq > 0)
        return FAIL(error, "there is no entry %" PRIu64 ": the ledger has %" PRIu64, choice.seq,
                    ledger->state.count);
    if (!search.found.bytes) {
        error_set(error, "no decision%s%s is recorded%s%s", choice.action ? " on " : "", action,
                  choice.snapshot ? " for snapshot " : "",
                  choice.snapshot ? digest_short(local, choice.snapshot) : "");
        error_set_advice(error, "`warrant gate %s` makes one.", choice.action ? action : "ACTION");
        return FAIL_AS_NO(error);
    }
    return ledger_read_entry(pool, ledger, &search.found, entry, error) &&
           (matches(entry, &choice) ||
            FAIL(error, "entry %" PRIu64 " is no decision on %s%s", entry->seq, action,
                 choice.snapshot ? " for this snapshot" : ""));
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
    return member ? pool_printf(pool,
                                "it rests on the key %s, which entry %" PRIu64
                                " has declared compromised",
                                member->name, member->compromised)
                  : NULL;
}

/* Decisions point at checks, and restoring one leaves it in its place. */
static bool restore_binding(Pool *pool, const Store *store, DecisionCase *opened, Error *error) {
    Checks *checks = &opened->baseline.checks;
    EACH (check, opened->decision.binding)
        if (restore_has_check(store, *check) &&
            !restore_check(pool, store, &opened->baseline, &checks->items[*check - checks->items],
                           error))
            return false;
    return true;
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
    if (!json_get_text(entry->data, "action", &opened->action) ||
        !json_get_digest(entry->data, "snapshot", &opened->snapshot) ||
        !json_get_digest(entry->data, "baseline", &baseline))
        return FAIL(error, "entry %" PRIu64 ": its data is malformed", entry->seq);
    if (!derive_check_edition(&ledger->registry, entry, error))
        return FAIL_WITHIN(error, "entry %" PRIu64, entry->seq);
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
    return restore_binding(pool, &ledger->store, opened, error) ||
           FAIL_WITHIN(error, "entry %" PRIu64 ": its checks", entry->seq);
}

static int compare_grounds(const void *left, const void *right) {
    const Check *first = ((const Ground *)left)->check;
    const Check *second = ((const Ground *)right)->check;
    return (first > second) - (first < second);
}

const Finding *decision_case_finding(const DecisionCase *opened, const Check *check) {
    const Decision *decision = &opened->decision;
    const Ground *ground = decision->grounds.count == 0
                               ? NULL
                               : bsearch(&(Ground){.check = check}, decision->grounds.items,
                                         decision->grounds.count, sizeof(Ground), compare_grounds);
    const Standing standing = standing_of(&opened->before, check);
    return ground ? ground->pass : standing_finding(&standing);
}

bool decision_case_require_warrant(const DecisionCase *opened, Error *error) {
    const uint64_t seq = opened->entry.seq;
    if (opened->falsehood) {
        error_set(error, "entry %" PRIu64 " is false: %s", seq, opened->falsehood);
    } else if (opened->entry.type != ENTRY_WARRANT) {
        error_set(error, "entry %" PRIu64 ", the decision on %s, is no warrant: it says %s", seq,
                  opened->action, VERDICT_NAMES[opened->decision.verdict]);
        error_set_advice(error, "`warrant why %" PRIu64 "` tells why. --entry takes another one.",
                         seq);
    } else {
        return true;
    }
    return FAIL_AS_NO(error);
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
    search->was_approved = json_get_digest(entry.data, "baseline", &baseline) &&
                           digest_equal(&baseline, search->baseline) &&
                           key_registry_member(&ledger->registry, &entry.key)->compromised == 0;
    return true;
}

bool decision_case_was_approved(const Ledger *ledger, const Digest *baseline, bool *was_approved,
                                Error *error) {
    ApprovalSearch search = {baseline, false};
    const bool was_read =
        ledger_revisit(ledger, (LedgerVisitor){look_for_approval, &search}, error);
    *was_approved = search.was_approved;
    return was_read;
}
