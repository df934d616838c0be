#include "auditor/ledger_audit.h"

#include "auditor/object_list.h"
#include "auditor/signature_scan.h"
#include "base/threads.h"
#include "gatekeeper/rule.h"
#include "ledger/evidence.h"
#include "ledger/snapshot_chunks.h"
#include "ledger/stored_snapshots.h"

#include <inttypes.h>

/* A recorded decision that does not follow from the entries before it. */
typedef struct {
    uint64_t seq;
    const char *text;
    const char *subject; /* for a warrant, its action and snapshot; else NULL */
    const RegisteredKey *signer;
    bool is_revoked;
} FalseDecision;

typedef struct {
    Pool *pool;
    const Ledger *ledger;
    AuditWatcher watcher;
    bool checks_files;
    FactHistory *fact_history;
    ObjectList objects; /* of the baselines */
    StoredSnapshots snapshots;
    size_t decisions;
    VEC(FalseDecision) false_decisions;
    Strings excused; /* the faults of entries by compromised keys */
    size_t losses;   /* entries whose files are missing or altered */
    Error first_loss;
} Audit;

static bool fail_malformed(Error *error) {
    error_set(error, "its data is malformed");
    error->damage = true;
    return false;
}

static bool check_baseline_files(ObjectList *objects, const Digest *baseline, bool with_checks,
                                 Error *error) {
    if (!object_list_add_baseline(objects, baseline, with_checks, error))
        return false;
    return object_list_check(objects, error);
}

bool audit_baseline(const Store *store, uint64_t seq, const Digest *baseline, Error *error) {
    SCOPED_POOL(local);
    ObjectList objects = {.pool = local, .store = store};

    if (check_baseline_files(&objects, baseline, false, error))
        return true;
    error_add_context(error, "entry %" PRIu64 ": the approved baseline", seq);
    return FAIL_ADVISING(error,
                         "Restore it from a backup, or let `warrant approve` store it again.");
}

/* Names the entry in the error, and advises a backup. Always false. */
static bool fail_at_entry(const Entry *entry, Error *error) {
    error_add_context(error, "entry %" PRIu64, entry->seq);
    if (error->lacks_extra)
        return false;
    return FAIL_ADVISING(error, "Restore it from a backup.");
}

static bool check_named(const Store *store, const json_t *parent, const char *key, Error *error) {
    Digest digest;
    if (!json_get_digest(parent, key, &digest))
        return fail_malformed(error);
    return store_check(store, &digest, error);
}

static bool check_files_of_extra(const Store *store, const Entry *entry, Error *error) {
    SCOPED_POOL(local);
    const Rule *rule = extra_get(entry_type_extra(entry->type))->rule;
    Digests files = {0};

    if (rule && rule->list_files && !rule->list_files(local, entry, &files))
        return fail_malformed(error);
    EACH (file, files)
        if (!store_check(store, file, error))
            return false;
    return true;
}

/* Checks the stored files that the entry's data names, except for baselines and evidence. */
static bool check_named_files(const Store *store, const Entry *entry, Error *error) {
    static const char *const OPTIONAL[] = {"base_folder", "base_commit", "bundle", "difference",
                                           "listing"};
    if (entry->type == ENTRY_RECOVER)
        return check_named(store, entry->data, "fragment", error);
    for (size_t i = 0; i < LENGTH(OPTIONAL); i++) {
        if (!json_object_get(entry->data, OPTIONAL[i]))
            continue;
        if (!check_named(store, entry->data, OPTIONAL[i], error))
            return false;
    }
    if (entry->type == ENTRY_CONTROLS)
        return check_named(store, entry->data, "details", error);
    if (entry_type_extra(entry->type) != EXTRA_NONE)
        return check_files_of_extra(store, entry, error);
    return true;
}

/* Checks the setup's outputs and the evidence of a `verify` entry. */
static bool check_verification(const Ledger *ledger, const Entry *entry, Error *error) {
    SCOPED_POOL(local);
    const json_t *steps = json_object_get(entry->data, "setup");
    Verification verification = {0};

    if (!verification_read(local, entry, &verification)) {
        (void)fail_malformed(error);
        return fail_at_entry(entry, error);
    }
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (!check_named(&ledger->store, json_array_get(steps, i), "output", error))
            return fail_at_entry(entry, error);
    return evidence_check_all(ledger, &verification, error);
}

/* Checks the files that belong to this entry alone. It runs on any thread. */
static bool check_own_files(const Ledger *ledger, const Entry *entry, Error *error) {
    if (!check_named_files(&ledger->store, entry, error))
        return fail_at_entry(entry, error);
    if (entry->type == ENTRY_VERIFY)
        return check_verification(ledger, entry, error);
    return true;
}

/* Many entries name the same baseline. The audit's list of objects checks each file only once. */
static bool check_baseline(Audit *audit, const Entry *entry, Error *error) {
    Digest digest;
    if (!json_get_digest(entry->data, "baseline", &digest))
        return true;

    /* Only an approval stores the checks. */
    const bool with_checks = entry->type == ENTRY_APPROVE;
    if (!check_baseline_files(&audit->objects, &digest, with_checks, error))
        return fail_at_entry(entry, error);
    return true;
}

static bool is_compromised(const Audit *audit, const Entry *entry) {
    return key_registry_member(&audit->ledger->registry, &entry->key)->compromised > 0;
}

/* Gives whether the audit goes on. It does after damage to a file, since stopping there could hide
 * a forged entry further on. Any other error ends it. `loss` may be `error` itself. */
static bool note_loss(Audit *audit, const Error *loss, Error *error) {
    if (loss != error)
        *error = *loss;
    if (!loss->damage)
        return false;
    if (audit->losses == 0)
        audit->first_loss = *loss;
    audit->losses++;
    return true;
}

/* Like note_loss, but damage to an entry of a compromised key is reported without failing the
 * audit, because such an entry no longer allows anything. */
static bool note_fault(Audit *audit, const Entry *entry, const Error *fault, Error *error) {
    if (!fault->damage || !is_compromised(audit, entry))
        return note_loss(audit, fault, error);
    VEC_PUSH(audit->pool, &audit->excused, text_clean(audit->pool, fault->text));
    return true;
}

/* "ACTION SNAPSHOT", by which a revocation is matched to a warrant; NULL if either is missing. */
static const char *subject_of(Pool *pool, const Entry *entry) {
    const char *action = "";
    const char *snapshot = "";
    if (!json_get_text(entry->data, "action", &action))
        return NULL;
    if (!json_get_text(entry->data, "snapshot", &snapshot))
        return NULL;
    return pool_printf(pool, "%s %s", action, snapshot);
}

static void note_false_decision(Audit *audit, const Entry *entry, const char *falsehood) {
    const RegisteredKey *signer = key_registry_member(&audit->ledger->registry, &entry->key);
    FalseDecision decision = {.seq = entry->seq, .signer = signer};
    decision.text =
        pool_printf(audit->pool, "entry %" PRIu64 ", signed by the key %s, is false: %s",
                    entry->seq, signer->name, falsehood);
    if (entry->type == ENTRY_WARRANT)
        decision.subject = subject_of(audit->pool, entry);
    VEC_PUSH(audit->pool, &audit->false_decisions, decision);
}

static void note_revocation(const Audit *audit, const Entry *entry) {
    SCOPED_POOL(local);
    const char *subject = subject_of(local, entry);
    EACH (decision, audit->false_decisions)
        decision->is_revoked |= subject && decision->subject && same(subject, decision->subject);
}

static bool tell_watcher(const Audit *audit, const Entry *entry, const Rederivation *rederived,
                         Error *error) {
    if (!audit->watcher.see)
        return true;
    return audit->watcher.see(audit->watcher.context, entry, rederived, error);
}

static bool follow_decision(Audit *audit, const Entry *entry, Error *error) {
    Rederivation rederived;
    if (!derive_check_edition(&audit->ledger->registry, entry, error))
        return FAIL_WITHIN(error, "entry %" PRIu64, entry->seq);
    if (!fact_history_derive(audit->fact_history, entry, &rederived, error)) {
        (void)fail_at_entry(entry, error);
        return note_fault(audit, entry, error, error);
    }

    audit->decisions++;
    if (rederived.derivation.falsehood)
        note_false_decision(audit, entry, rederived.derivation.falsehood);
    return tell_watcher(audit, entry, &rederived, error);
}

/* Malformed data ends the audit, unless a compromised key signed it. Otherwise a stolen key could
 * make every audit fail for good. */
static bool note_malformed(Audit *audit, const Entry *entry, Error *error) {
    error_set(error, "its data is malformed");
    (void)ledger_damaged(audit->ledger, entry->seq, error);
    if (!is_compromised(audit, entry))
        return false;
    return note_fault(audit, entry, error, error);
}

/* Takes each entry in order, once its signature has been checked. `fault` is the error that
 * check_own_files gave for it, or NULL. */
static bool follow(void *context, const Line *line, const Entry *entry, const Error *fault,
                   Error *error) {
    Audit *audit = context;
    if (entry->type == ENTRY_PRUNE || !is_compromised(audit, entry))
        stored_snapshots_follow(audit->pool, &audit->snapshots, entry);

    if (entry_is_decision(entry->type)) {
        if (fault && !note_fault(audit, entry, fault, error))
            return false;
        return follow_decision(audit, entry, error);
    }

    if (!fact_history_add(audit->fact_history, line, entry))
        return note_malformed(audit, entry, error);
    if (entry->type == ENTRY_REVOKE)
        note_revocation(audit, entry);
    if (audit->checks_files && !check_baseline(audit, entry, error))
        fault = error;
    if (fault && !note_fault(audit, entry, fault, error))
        return false;
    return tell_watcher(audit, entry, NULL, error);
}

static bool foresee_line(void *fact_history, const Ledger *ledger, const Line *line, Error *error) {
    (void)ledger;
    fact_history_foresee(fact_history, line);
    return entry_require_extra(line->type, error);
}

typedef struct {
    Audit *audit;
    pthread_mutex_t lock; /* over the audit and the members below */
    size_t next;
    size_t first_lost; /* the place of the snapshot that `loss` is about */
    size_t losses;
    Error loss;
} SnapshotCheck;

static bool check_snapshot(const Ledger *ledger, const StoredSnapshot *stored, Error *error) {
    const bool is_elsewhere =
        !stored->is_carried && ledger_lacks_snapshot(ledger, &stored->snapshot);
    const bool is_pruned = stored->seq == 0;

    if (is_pruned || is_elsewhere)
        return true;
    if (chunks_read(&ledger->store, &stored->snapshot, (Sink){0}, error))
        return true;

    error_add_context(error, "entry %" PRIu64 ": its snapshot", stored->seq);
    if (stored->is_carried && ledger->remote)
        return FAIL_ADVISING(error,
                             "Delete that file if it is there, and `warrant sync` fetches it.");
    return FAIL_ADVISING(
        error,
        "Restore that file from a backup, or delete it and verify the same workspace again.");
}

/* Keeps one error to report: one that is not damage if there is any, since that ends the audit;
 * else that of the earliest snapshot, so that the report does not depend on the threads' timing. */
static void keep_snapshot_error(SnapshotCheck *check, size_t place, const Error *error) {
    const bool is_first = check->losses == 0;
    const bool is_earlier = check->loss.damage && place < check->first_lost;
    check->losses++;
    if (is_first || !error->damage || is_earlier) {
        check->first_lost = place;
        check->loss = *error;
    }
}

static void *check_some_snapshots(void *thing) {
    SnapshotCheck *check = thing;
    const Audit *audit = check->audit;
    Error error;

    lock_take(&check->lock);
    while (check->next < audit->snapshots.list.count &&
           (check->losses == 0 || check->loss.damage)) {
        const size_t place = check->next++;
        lock_give(&check->lock);
        const bool is_sound =
            check_snapshot(audit->ledger, audit->snapshots.list.items[place], &error);
        lock_take(&check->lock);
        if (!is_sound)
            keep_snapshot_error(check, place, &error);
    }
    lock_give(&check->lock);
    return NULL;
}

static bool check_snapshots(Audit *audit, Error *error) {
    enum { MOST_AT_ONCE = 8 }; /* each holds a chunk, packed and unpacked */
    SnapshotCheck check = {.audit = audit, .lock = PTHREAD_MUTEX_INITIALIZER};
    threads_run(MOST_AT_ONCE, check_some_snapshots, &check);
    if (check.losses == 0)
        return true;
    const bool goes_on = note_loss(audit, &check.loss, error);
    audit->losses += check.losses - 1;
    return goes_on;
}

static bool fail_false_decision(const FalseDecision *decision, Error *error) {
    error_set(error, "%s", decision->text);
    error->damage = true;
    return FAIL_ADVISING(error,
                         "That gatekeeper cannot be trusted. A principal ends its key and its "
                         "warrants: warrant key revoke %s --compromised",
                         decision->signer->name);
}

static bool conclude(Pool *pool, const Audit *audit, AuditResult *result, Error *error) {
    *result = (AuditResult){.decisions = audit->decisions};
    /* A false decision is graver than a lost file, so it is reported first. */
    EACH (decision, audit->false_decisions) {
        if (!decision->is_revoked && decision->signer->compromised == 0)
            return fail_false_decision(decision, error);
        VEC_PUSH(pool, &result->answered, pool_printf(pool, "%s", decision->text));
    }
    EACH (fault, audit->excused)
        VEC_PUSH(pool, &result->answered, pool_printf(pool, "%s", *fault));
    if (audit->losses == 0)
        return true;
    *error = audit->first_loss;
    return FAIL_ADVISING(error,
                         "%s The entries' signatures are sound. This check fails for as long as "
                         "any has lost a file, as %zu %s.",
                         audit->first_loss.advice, audit->losses,
                         audit->losses == 1 ? "has" : "have");
}

static bool audit_entries(Audit *audit, Ledger *ledger, LedgerMode mode, Error *error) {
    audit->ledger = ledger;
    audit->fact_history = fact_history_new(audit->pool, ledger);
    audit->objects = (ObjectList){.pool = audit->pool, .store = &ledger->store};

    /* The first pass checks the chain and learns which keys are ever declared compromised. */
    if (!ledger_open(ledger, mode, (LedgerVisitor){foresee_line, audit->fact_history}, error))
        return false;

    /* The second pass checks each signature, and derives each decision. */
    const SignatureScanner scanner = {.examine = audit->checks_files ? check_own_files : NULL,
                                      .follow = follow,
                                      .context = audit};
    return signature_scan_ledger(ledger, scanner, error);
}

bool audit_ledger(Pool *pool, Ledger *ledger, AuditResult *result, Error *error) {
    SCOPED_POOL(local);
    Audit audit = {.pool = local, .checks_files = true};
    if (!audit_entries(&audit, ledger, LEDGER_INSPECT, error))
        return false;
    if (!check_snapshots(&audit, error))
        return false;
    return conclude(pool, &audit, result, error);
}

bool audit_decisions(Ledger *ledger, AuditWatcher watcher, Error *error) {
    SCOPED_POOL(local);
    Audit audit = {.pool = local, .watcher = watcher};
    AuditResult result;
    if (!audit_entries(&audit, ledger, LEDGER_READ, error))
        return false;
    return conclude(local, &audit, &result, error);
}

bool audit_honesty(Ledger *ledger, LedgerMode mode, AuditWatcher watcher, Error *error) {
    SCOPED_POOL(local);
    Audit audit = {.pool = local, .watcher = watcher};
    AuditResult result;
    if (!audit_entries(&audit, ledger, mode, error))
        return false;

    /* A pack holds the baseline of one warrant only, so a missing baseline is no loss. */
    audit.losses = 0;
    return conclude(local, &audit, &result, error);
}
