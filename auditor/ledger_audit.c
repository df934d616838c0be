#include "auditor/ledger_audit.h"

#include "auditor/object_list.h"
#include "auditor/signature_scan.h"
#include "base/threads.h"
#include "gatekeeper/rule.h"
#include "ledger/evidence.h"
#include "ledger/prune.h"

#include <inttypes.h>

typedef struct {
    uint64_t seq;
    const char *text;
    const char *subject; /* of a warrant, as subject_of gives it; else NULL */
    const RegisteredKey *signer;
    bool is_revoked;
} Lie;

typedef struct {
    Pool *pool;
    const Ledger *ledger;
    AuditWatcher watcher;
    bool checks_files;
    FactHistory *fact_history;
    ObjectList inventory;
    Holdings holdings;
    size_t decisions;
    VEC(Lie) lies;
    Strings excused; /* the faults of entries by compromised keys */
    size_t losses;   /* entries whose files are missing or altered */
    Error first_loss;
} Audit;

static bool malformed(Error *error) {
    error_set(error, "its data is malformed");
    error->damage = true;
    return false;
}

bool audit_baseline(const Store *store, uint64_t seq, const Digest *baseline, Error *error) {
    SCOPED_POOL(local);
    ObjectList inventory = {.pool = local, .store = store};
    if (object_list_add_baseline(&inventory, baseline, false, error) &&
        object_list_check(&inventory, error))
        return true;
    error_add_context(error, "entry %" PRIu64 ": the approved baseline", seq);
    return FAIL_ADVISING(error,
                         "Restore it from a backup, or let `warrant approve` store it again.");
}

static bool blame(const Entry *entry, Error *error) {
    error_add_context(error, "entry %" PRIu64, entry->seq);
    if (error->lacks_extra)
        return false;
    return FAIL_ADVISING(error, "Restore it from a backup.");
}

static bool check_named(const Store *store, const json_t *parent, const char *key, Error *error) {
    Digest digest;
    return json_get_digest(parent, key, &digest) ? store_check(store, &digest, error)
                                                 : malformed(error);
}

static bool check_files_of_extra(const Store *store, const Entry *entry, Error *error) {
    SCOPED_POOL(local);
    const Rule *rule = extra_get(entry_type_extra(entry->type))->rule;
    Digests files = {0};
    if (rule && rule->list_files && !rule->list_files(local, entry, &files))
        return malformed(error);
    EACH (file, files)
        if (!store_check(store, file, error))
            return false;
    return true;
}

/* The files that are one entry's alone. */
static bool check_own_files(const Ledger *ledger, const Entry *entry, Error *error) {
    static const char *const OPTIONAL[] = {"base_folder", "base_commit", "bundle", "difference",
                                           "listing"};
    SCOPED_POOL(local);
    const json_t *steps = json_object_get(entry->data, "setup");
    Verification verification = {0};
    if (entry->type == ENTRY_RECOVER)
        return check_named(&ledger->store, entry->data, "fragment", error) || blame(entry, error);
    for (size_t i = 0; i < LENGTH(OPTIONAL); i++)
        if (json_object_get(entry->data, OPTIONAL[i]) &&
            !check_named(&ledger->store, entry->data, OPTIONAL[i], error))
            return blame(entry, error);
    if (entry->type == ENTRY_CONTROLS)
        return check_named(&ledger->store, entry->data, "details", error) || blame(entry, error);
    if (entry_type_extra(entry->type) != EXTRA_NONE)
        return check_files_of_extra(&ledger->store, entry, error) || blame(entry, error);
    if (entry->type != ENTRY_VERIFY)
        return true;
    if (!verification_read(local, entry, &verification))
        return malformed(error) || blame(entry, error);
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (!check_named(&ledger->store, json_array_get(steps, i), "output", error))
            return blame(entry, error);
    return evidence_check_all(ledger, &verification, error);
}

static bool check_baseline(Audit *audit, const Entry *entry, Error *error) {
    Digest digest;
    return !json_get_digest(entry->data, "baseline", &digest) ||
           (object_list_add_baseline(&audit->inventory, &digest, entry->type == ENTRY_APPROVE,
                                     error) &&
            object_list_check(&audit->inventory, error)) ||
           blame(entry, error);
}

static bool is_compromised(const Audit *audit, const Entry *entry) {
    return key_registry_member(&audit->ledger->registry, &entry->key)->compromised > 0;
}

/* The walk goes on past a lost file, which could otherwise hide a forged entry after it. */
static bool note_loss(Audit *audit, const Error *loss, Error *error) {
    if (loss->damage && audit->losses++ == 0)
        audit->first_loss = *loss;
    if (loss != error)
        *error = *loss;
    return loss->damage;
}

/* What a compromised key has signed allows nothing any more, so its faults are only told of. */
static bool note_fault(Audit *audit, const Entry *entry, const Error *fault, Error *error) {
    if (!fault->damage || !is_compromised(audit, entry))
        return note_loss(audit, fault, error);
    VEC_PUSH(audit->pool, &audit->excused, text_clean(audit->pool, fault->text));
    return true;
}

static const char *subject_of(Pool *pool, const Entry *entry) {
    const char *action = "";
    const char *snapshot = "";
    return json_get_text(entry->data, "action", &action) &&
                   json_get_text(entry->data, "snapshot", &snapshot)
               ? pool_printf(pool, "%s %s", action, snapshot)
               : NULL;
}

static void note_lie(Audit *audit, const Entry *entry, const char *falsehood) {
    const RegisteredKey *signer = key_registry_member(&audit->ledger->registry, &entry->key);
    VEC_PUSH(audit->pool, &audit->lies,
             (Lie){entry->seq,
                   pool_printf(audit->pool, "entry %" PRIu64 ", signed by the key %s, is false: %s",
                               entry->seq, signer->name, falsehood),
                   entry->type == ENTRY_WARRANT ? subject_of(audit->pool, entry) : NULL, signer,
                   false});
}

static void note_revocation(const Audit *audit, const Entry *entry) {
    SCOPED_POOL(local);
    const char *subject = subject_of(local, entry);
    EACH (lie, audit->lies)
        lie->is_revoked |= subject && lie->subject && same(subject, lie->subject);
}

static bool tell_watcher(const Audit *audit, const Entry *entry, const Rederivation *rederived,
                         Error *error) {
    return !audit->watcher.see ||
           audit->watcher.see(audit->watcher.context, entry, rederived, error);
}

static bool follow_decision(Audit *audit, const Entry *entry, Error *error) {
    Rederivation rederived;
    if (!derive_check_edition(&audit->ledger->registry, entry, error))
        return FAIL_WITHIN(error, "entry %" PRIu64, entry->seq);
    if (!fact_history_derive(audit->fact_history, entry, &rederived, error))
        return blame(entry, error) || note_fault(audit, entry, error, error);
    audit->decisions++;
    if (rederived.derivation.falsehood)
        note_lie(audit, entry, rederived.derivation.falsehood);
    return tell_watcher(audit, entry, &rederived, error);
}

static bool follow(void *context, const Line *line, const Entry *entry, const Error *fault,
                   Error *error) {
    Audit *audit = context;
    if (entry->type == ENTRY_PRUNE || !is_compromised(audit, entry))
        holdings_add(audit->pool, &audit->holdings, entry);
    if (entry_is_decision(entry->type))
        return (!fault || note_fault(audit, entry, fault, error)) &&
               follow_decision(audit, entry, error);
    if (!fact_history_add(audit->fact_history, line, entry))
        return malformed(error) || ledger_damaged(audit->ledger, entry->seq, error) ||
               (is_compromised(audit, entry) && note_fault(audit, entry, error, error));
    if (entry->type == ENTRY_REVOKE)
        note_revocation(audit, entry);
    if (audit->checks_files && !check_baseline(audit, entry, error))
        fault = error;
    return (!fault || note_fault(audit, entry, fault, error)) &&
           tell_watcher(audit, entry, NULL, error);
}

static bool foresee(void *fact_history, const Ledger *ledger, const Line *line, Error *error) {
    (void)ledger;
    fact_history_foresee(fact_history, line);
    return entry_require_extra(line->type, error);
}

typedef struct {
    Audit *audit;
    pthread_mutex_t lock; /* over the audit, and all that follows */
    size_t next;
    size_t first_lost; /* its place among the holdings */
    size_t losses;
    Error loss;
} SnapshotCheck;

static bool check_snapshot(const Ledger *ledger, const Holding *holding, Error *error) {
    const bool is_elsewhere =
        !holding->is_carried && ledger_lacks_snapshot(ledger, &holding->snapshot);
    if (holding->seq == 0 || is_elsewhere ||
        chunks_read(&ledger->store, &holding->snapshot, (Sink){0}, error))
        return true;
    error_add_context(error, "entry %" PRIu64 ": its snapshot", holding->seq);
    if (holding->is_carried && ledger->remote)
        return FAIL_ADVISING(error,
                             "Delete that file if it is there, and `warrant sync` fetches it.");
    return FAIL_ADVISING(
        error,
        "Restore that file from a backup, or delete it and verify the same workspace again.");
}

static void *check_some_snapshots(void *thing) {
    SnapshotCheck *check = thing;
    const Audit *audit = check->audit;
    Error error;
    lock_take(&check->lock);
    while (check->next < audit->holdings.list.count && (check->losses == 0 || check->loss.damage)) {
        const size_t place = check->next++;
        lock_give(&check->lock);
        const bool is_sound =
            check_snapshot(audit->ledger, audit->holdings.list.items[place], &error);
        lock_take(&check->lock);
        if (!is_sound && (check->losses++ == 0 || !error.damage ||
                          (check->loss.damage && place < check->first_lost))) {
            check->first_lost = place;
            check->loss = error;
        }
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

static bool expose(const Lie *lie, Error *error) {
    error_set(error, "%s", lie->text);
    error->damage = true;
    return FAIL_ADVISING(error,
                         "That gatekeeper cannot be trusted. A principal ends its key and its "
                         "warrants: warrant key revoke %s --compromised",
                         lie->signer->name);
}

static bool conclude(Pool *pool, const Audit *audit, AuditResult *result, Error *error) {
    *result = (AuditResult){.decisions = audit->decisions};
    EACH (lie, audit->lies) {
        if (!lie->is_revoked && lie->signer->compromised == 0)
            return expose(lie, error);
        VEC_PUSH(pool, &result->answered, pool_printf(pool, "%s", lie->text));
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

static bool walk(Audit *audit, Ledger *ledger, LedgerMode mode, Error *error) {
    audit->ledger = ledger;
    audit->fact_history = fact_history_new(audit->pool, ledger);
    audit->inventory = (ObjectList){.pool = audit->pool, .store = &ledger->store};
    return ledger_open(ledger, mode, (LedgerVisitor){foresee, audit->fact_history}, error) &&
           signature_scan_ledger(
               ledger,
               (SignatureScanner){audit->checks_files ? check_own_files : NULL, follow, audit},
               error);
}

bool audit_ledger(Pool *pool, Ledger *ledger, AuditResult *result, Error *error) {
    SCOPED_POOL(local);
    Audit audit = {.pool = local, .checks_files = true};
    return walk(&audit, ledger, LEDGER_INSPECT, error) && check_snapshots(&audit, error) &&
           conclude(pool, &audit, result, error);
}

bool audit_decisions(Ledger *ledger, AuditWatcher watcher, Error *error) {
    SCOPED_POOL(local);
    Audit audit = {.pool = local, .watcher = watcher};
    AuditResult result;
    return walk(&audit, ledger, LEDGER_READ, error) && conclude(local, &audit, &result, error);
}

bool audit_honesty(Ledger *ledger, LedgerMode mode, AuditWatcher watcher, Error *error) {
    SCOPED_POOL(local);
    Audit audit = {.pool = local, .watcher = watcher};
    AuditResult result;
    if (!walk(&audit, ledger, mode, error))
        return false;
    audit.losses = 0;
    return conclude(local, &audit, &result, error);
}
