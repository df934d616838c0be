#include "ledger/audit.h"

#include "base/interrupt.h"
#include "ledger/evidence.h"
#include "ledger/prune.h"

#include <inttypes.h>

typedef struct {
    Pool *pool;
    const Store *store;
    Index seen;
    Holdings holdings;
    size_t losses; /* entries whose files are missing or altered */
    Error first_loss;
} Audit;

static bool malformed(Error *error) {
    error_set(error, "its data is malformed");
    error->damage = true;
    return false;
}

static bool is_new(Audit *audit, const char *kind, const Digest *digest) {
    SCOPED_POOL(local);
    return index_add(audit->pool, &audit->seen, pool_printf(local, "%s %s", kind, digest->text));
}

/* Checks the object whose digest is a member of `parent`. */
static bool check_member(Audit *audit, const json_t *parent, const char *key, Error *error) {
    Digest digest;
    if (!json_get_digest(parent, key, &digest))
        return malformed(error);
    return !is_new(audit, "object", &digest) || store_check(audit->store, &digest, error);
}

static bool load(Pool *pool, const Audit *audit, const Digest *digest, json_t **value,
                 Error *error) {
    Buf bytes;
    return store_get(pool, audit->store, digest, &bytes, error) &&
           (json_read_canonical(pool, bytes.data, bytes.size, value, error) || malformed(error));
}

/* Gives the value unless it has been checked already; then NULL, which reads as an empty one. */
static bool load_once(Pool *pool, Audit *audit, const char *kind, const json_t *name,
                      json_t **value, Error *error) {
    Digest digest;
    *value = NULL;
    if (!json_is_string(name) || !digest_parse(json_string_value(name), &digest))
        return malformed(error);
    return !is_new(audit, kind, &digest) || load(pool, audit, &digest, value, error);
}

static bool check_definition(Audit *audit, const json_t *summary, Error *error) {
    SCOPED_POOL(local);
    json_t *definition = NULL;
    json_t *view = NULL;
    if (!load_once(local, audit, "check", json_object_get(summary, "digest"), &definition, error) ||
        (definition &&
         !load_once(local, audit, "view", json_object_get(definition, "files"), &view, error)))
        return false;
    for (size_t i = 0; i < json_array_size(view); i++) {
        json_t *part = NULL;
        if (!load_once(local, audit, "part", json_array_get(view, i), &part, error))
            return false;
        for (size_t j = 0; j < json_array_size(part); j++) {
            const json_t *file = json_array_get(part, j);
            if (!json_object_get(file, "link") && !check_member(audit, file, "digest", error))
                return false;
        }
    }
    return true;
}

static bool check_baseline(Audit *audit, const Digest *digest, bool with_checks, Error *error) {
    SCOPED_POOL(local);
    json_t *baseline = NULL;
    if (!is_new(audit, with_checks ? "approved" : "baseline", digest))
        return true;
    if (!load(local, audit, digest, &baseline, error) ||
        !check_member(audit, baseline, "intent", error) ||
        !check_member(audit, baseline, "policy", error))
        return false;
    const json_t *checks = json_object_get(baseline, "checks");
    for (size_t i = 0; with_checks && i < json_array_size(checks); i++)
        if (!check_definition(audit, json_array_get(checks, i), error))
            return false;
    return true;
}

bool audit_baseline(const Store *store, uint64_t seq, const Digest *baseline, Error *error) {
    SCOPED_POOL(local);
    Audit audit = {.pool = local, .store = store};
    if (check_baseline(&audit, baseline, false, error))
        return true;
    error_add_context(error, "entry %" PRIu64 ": the approved baseline", seq);
    return FAIL_ADVISING(error,
                         "Restore it from a backup, or let `warrant approve` store it again.");
}

static bool check_named_files(Audit *audit, const Entry *entry, Error *error) {
    Digest digest;
    if (entry->type == ENTRY_RECOVER)
        return check_member(audit, entry->data, "fragment", error);
    if (json_get_digest(entry->data, "baseline", &digest) &&
        !check_baseline(audit, &digest, entry->type == ENTRY_APPROVE, error))
        return false;
    const json_t *steps = json_object_get(entry->data, "setup");
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (!check_member(audit, json_array_get(steps, i), "output", error))
            return false;

    return true;
}

/* The walk goes on past a lost file, which could otherwise hide a forged entry after it. */
static bool note_loss(Audit *audit, const Error *error) {
    if (error->damage && audit->losses++ == 0)
        audit->first_loss = *error;
    return error->damage;
}

static bool check_files(Audit *audit, const Ledger *ledger, const Entry *entry, Error *error) {
    SCOPED_POOL(local);
    Verification verification = {0};
    if ((entry->type == ENTRY_VERIFY && !verification_read(local, entry, &verification) &&
         !malformed(error)) ||
        !check_named_files(audit, entry, error)) {
        error_add_context(error, "entry %" PRIu64, entry->seq);
        return FAIL_ADVISING(error, "Restore it from a backup.");
    }
    EACH (finding, verification.findings) {
        Digest output;
        if (!evidence_check(ledger, finding, &verification.snapshot, &output, error))
            return false;
    }
    return true;
}

static bool check_entry(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    Audit *audit = context;
    Entry entry;
    if (!interrupt_check(error) || !ledger_read_entry(local, ledger, line, &entry, error))
        return false;
    holdings_add(audit->pool, &audit->holdings, &entry);
    return check_files(audit, ledger, &entry, error) || note_loss(audit, error);
}

static bool check_snapshot(const Store *store, const Holding *holding, Error *error) {
    if (holding->seq == 0 || chunks_check(store, &holding->snapshot, error))
        return true;
    error_add_context(error, "entry %" PRIu64 ": its snapshot", holding->seq);
    return FAIL_ADVISING(
        error,
        "Restore that file from a backup, or delete it and verify the same workspace again.");
}

bool audit_ledger(Ledger *ledger, Error *error) {
    SCOPED_POOL(local);
    Audit audit = {.pool = local, .store = &ledger->store};
    if (!ledger_open(ledger, LEDGER_INSPECT, (LedgerVisitor){check_entry, &audit}, error))
        return false;
    EACH (holding, audit.holdings.list)
        if (!check_snapshot(&ledger->store, *holding, error) && !note_loss(&audit, error))
            return false;
    if (audit.losses == 0)
        return true;
    *error = audit.first_loss;
    return FAIL_ADVISING(error,
                         "%s The entries themselves are sound. This check fails for as long as any "
                         "has lost a file, as %zu %s.",
                         audit.first_loss.advice, audit.losses, audit.losses == 1 ? "has" : "have");
}
