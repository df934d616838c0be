#include "auditor/ledger_audit.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "cli/shared/session.h"
#include "extras/records/program/commands.h"
#include "extras/records/program/export.h"
#include "extras/records/program/layout.h"
#include "extras/records/program/signature.h"
#include "policy/separation.h"

#include <inttypes.h>
#include <string.h>

/* Nothing is written until every decision is known to be true. Entries wait with their data as
 * bytes, which take far less room than values. */
typedef struct {
    Entry entry;
    Buf data;
    /* Of a warrant: */
    Digest snapshot;
    Strings rests_on; /* its gate, and the gates that must grant before it */
    uint64_t voided;  /* the entry that declares one of its keys compromised, or 0 */
} Waiting;

typedef struct {
    Pool *pool;
    const Ledger *ledger;
    VEC(Waiting) entries;
} Queue;

static void describe_warrant(const Queue *queue, const Entry *entry, const Rederivation *rederived,
                             Waiting *waiting) {
    const Decision *decision = &rederived->derivation.decision;
    const Policy *policy = &rederived->baseline->policy;
    const RegisteredKey *member =
        derive_compromised(&queue->ledger->registry, entry, decision, rederived->facts);
    waiting->snapshot = decision->snapshot;
    waiting->voided = member ? member->compromised : 0;
    EACH (gate, policy->gates)
        if (derive_rests_on(policy, decision->request.gate, gate->name))
            VEC_PUSH(queue->pool, &waiting->rests_on, pool_printf(queue->pool, "%s", gate->name));
}

/* A false decision that a principal has answered was never a decision, and is left out. */
static bool enqueue(void *context, const Entry *entry, const Rederivation *rederived,
                    Error *error) {
    Queue *queue = context;
    (void)error;
    const bool is_revocation = entry->type == ENTRY_REVOKE || entry->type == ENTRY_REVOKE_KEY;
    if (rederived && rederived->derivation.falsehood)
        return true;
    if (!rederived && !is_revocation)
        return true;
    Waiting waiting = {
        .entry = {.seq = entry->seq, .time = entry->time, .type = entry->type, .key = entry->key},
        .data = json_canonical(queue->pool, json_incref(entry->data))};
    if (rederived && entry->type == ENTRY_WARRANT)
        describe_warrant(queue, entry, rederived, &waiting);
    VEC_PUSH(queue->pool, &queue->entries, waiting);
    return true;
}

static bool is_revoked_by(const Waiting *warrant, const Revocation *revocation) {
    return digest_equal(&warrant->snapshot, &revocation->snapshot) &&
           strings_has(&warrant->rests_on, revocation->action);
}

/* Supersedes each earlier warrant that `cause` revokes, or whose key it declares compromised. */
static bool withdraw(Exporter *exporter, const Queue *queue, const Entry *cause, Error *error) {
    Revocation revocation;
    const bool is_revocation = cause->type == ENTRY_REVOKE && revocation_read(cause, &revocation);
    const char *why = is_revocation ? "The warrant was revoked."
                                    : "The warrant rests on a key that was compromised.";
    EACH (earlier, queue->entries) {
        const bool is_hit =
            is_revocation ? is_revoked_by(earlier, &revocation) : earlier->voided == cause->seq;
        if (!is_hit || earlier->entry.seq >= cause->seq)
            continue;
        if (!export_withdrawal(exporter, earlier->entry.seq, cause, why, error))
            return false;
    }
    return true;
}

static bool export_entry(Exporter *exporter, const Queue *queue, const Waiting *waiting,
                         Error *error) {
    SCOPED_POOL(local);
    Entry entry = waiting->entry;
    if (!json_read_canonical(local, waiting->data.data, waiting->data.size, &entry.data, error))
        return false;
    if (entry_is_decision(entry.type))
        return export_decision(exporter, &entry, error);
    return withdraw(exporter, queue, &entry, error);
}

/* Only the parent of DIR is resolved. DIR itself may be a link that the builder has made. */
static bool locate_store(const Session *session, const char **path, Error *error) {
    Pool *pool = session->call->pool;
    char *given = pool_printf(pool, "%s", session->call->operands.items[0]);
    const char *parent = NULL;
    bool is_nested = false;
    if (*given == '\0')
        return FAIL(error, "DIR is empty");
    for (size_t end = strlen(given); end > 1 && given[end - 1] == '/'; end--)
        given[end - 1] = '\0';
    if (!path_resolve(pool, path_parent(pool, given), &parent, error))
        return false;
    *path = path_normalize(pool, path_join(pool, parent, path_name(given)));
    if (!layout_is_nested(*path, LAYOUT_TO_WRITE, &is_nested, error))
        return false;
    if (is_nested)
        *path = path_join(pool, *path, LAYOUT_STORE);
    const Project *project = &session->project;
    if (!separation_check_output(project, path_join(pool, *path, LAYOUT_RECORDS), error))
        return false;
    return separation_check_output(project, path_join(pool, *path, LAYOUT_BLOBS), error);
}

static void print_export(Call *call, const char *path, const Key *key, ExportCounts counts) {
    Pool *pool = call->pool;
    const size_t total = counts.accepts + counts.rejects + counts.supersedes;
    const char *signer = key ? signature_key_text(pool, key) : NULL;
    if (call->wants_json) {
        json_t *object = json_build("{}");
        json_put(object, "store", json_string(text_percent_encode(pool, path)));
        json_put(object, "records", json_count(total));
        json_put(object, "written", json_count(counts.written));
        json_put(object, "accepts", json_count(counts.accepts));
        json_put(object, "rejects", json_count(counts.rejects));
        json_put(object, "supersedes", json_count(counts.supersedes));
        json_put(object, "key", json_text_or_null(signer));
        out_json(&call->out, object);
        return;
    }
    out_line(&call->out, STYLE_PLAIN, "Exported %s to %s, %zu of them new: %s, %s, %s.",
             text_count(pool, total, "record"), path, counts.written,
             text_count(pool, counts.accepts, "accept"), text_count(pool, counts.rejects, "reject"),
             text_count(pool, counts.supersedes, "supersede"));
    if (signer)
        out_line(&call->out, STYLE_PLAIN, "Readers should expect the key %s.", signer);
}

bool command_records_export(Call *call, Error *error) {
    Session session;
    Queue queue = {.pool = call->pool};
    Exporter *exporter = NULL;
    const Key *key = NULL;
    const char *path = NULL;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (!locate_store(&session, &path, error))
        return false;
    queue.ledger = session.ledger;
    if (!audit_decisions(session.ledger, (AuditWatcher){enqueue, &queue}, error))
        return false;
    if (queue.entries.count > 0 && !ledger_key(session.ledger, ROLE_GATEKEEPER, &key, error))
        return false;
    /* Stored objects are never removed, so writers need not wait for the rest. */
    ledger_close(session.ledger);
    if (!export_start(call->pool, session.ledger, key, path, &exporter, error))
        return false;
    EACH (waiting, queue.entries) {
        if (!interrupt_check(error))
            return false;
        if (!export_entry(exporter, &queue, waiting, error))
            return FAIL_WITHIN(error, "entry %" PRIu64, waiting->entry.seq);
    }
    print_export(call, path, key, export_counts(exporter));
    call->says_yes = true;
    return true;
}
