#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/session.h"
#include "policy/separation.h"
#include "records/export.h"
#include "records/layout.h"
#include "records/probe.h"
#include "records/signature.h"
#include "records/verify.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_REQUEST (16 * MIB)

typedef bool Feeder(Exporter *exporter, const Entry *entry, Error *error);

static bool feed_revocation(Exporter *exporter, const Entry *entry, Error *error) {
    const char *action = NULL;
    Digest snapshot;
    if (!json_get_text(entry->data, "action", &action) ||
        !json_get_digest(entry->data, "snapshot", &snapshot))
        return FAIL(error, "its data is malformed");
    EACH (grant, *export_grants(exporter))
        if (same(grant->action, action) && digest_equal(&grant->snapshot, &snapshot) &&
            !export_withdrawal(exporter, grant->seq, entry, "The warrant was revoked.", error))
            return false;
    return true;
}

static bool feed_key_revocation(Exporter *exporter, const Entry *entry, Error *error) {
    const json_t *compromised = json_object_get(entry->data, "compromised");
    Digest key;
    if (!json_is_boolean(compromised) || !json_get_digest(entry->data, "id", &key))
        return FAIL(error, "its data is malformed");
    EACH (grant, *export_grants(exporter))
        if (json_is_true(compromised) && digest_equal(&grant->key, &key) &&
            !export_withdrawal(exporter, grant->seq, entry,
                               "The warrant rests on a key that was compromised.", error))
            return false;
    return true;
}

/* NULL for the types that are not exported. */
static Feeder *feeder_of(EntryType type) {
    static const struct {
        const char *type;
        Feeder *feed;
    } FEEDERS[] = {{"warrant", export_decision},
                   {"denial", export_decision},
                   {"overridden", export_decision},
                   {"revoke", feed_revocation},
                   {"revoke_key", feed_key_revocation}};
    for (size_t i = 0; i < LENGTH(FEEDERS); i++)
        if (same(entry_type_name(type), FEEDERS[i].type))
            return FEEDERS[i].feed;
    return NULL;
}

/* Nothing is written until the whole chain is known to be sound. Entries wait with their data as
 * bytes, which take far less room than values. */
typedef struct {
    Entry entry;
    Buf data;
} Waiting;

typedef struct {
    Pool *pool;
    VEC(Waiting) entries;
} Queue;

static bool enqueue(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    Queue *queue = context;
    Entry entry;
    if (!feeder_of(line->type))
        return true;
    if (!interrupt_check(error) || !ledger_read_entry(local, ledger, line, &entry, error))
        return false;
    VEC_PUSH(queue->pool, &queue->entries,
             (Waiting){{.seq = entry.seq, .time = entry.time, .type = entry.type, .key = entry.key},
                       json_canonical(queue->pool, json_incref(entry.data))});
    return true;
}

static bool feed(Exporter *exporter, const Waiting *waiting, Error *error) {
    SCOPED_POOL(local);
    Entry entry = waiting->entry;
    return (json_read_canonical(local, waiting->data.data, waiting->data.size, &entry.data,
                                error) &&
            feeder_of(entry.type)(exporter, &entry, error)) ||
           FAIL_WITHIN(error, "entry %" PRIu64, entry.seq);
}

/* A link in the last place is not followed: the builder may have put it there. */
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
    return separation_check_output(project, path_join(pool, *path, LAYOUT_RECORDS), error) &&
           separation_check_output(project, path_join(pool, *path, LAYOUT_BLOBS), error);
}

static void print_export(Call *call, const char *path, const Key *key, ExportCounts counts) {
    Pool *pool = call->pool;
    const size_t total = counts.accepts + counts.rejects + counts.supersedes;
    const char *signer = key ? signature_key_text(pool, key) : NULL;
    if (call->wants_json) {
        out_json(&call->out,
                 json_build("{ss so so so so so ss?}", "store", text_percent_encode(pool, path),
                            "records", json_count(total), "written", json_count(counts.written),
                            "accepts", json_count(counts.accepts), "rejects",
                            json_count(counts.rejects), "supersedes", json_count(counts.supersedes),
                            "key", signer));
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
    if (!session_open(call, LOAD_POLICY, &session, error) ||
        !locate_store(&session, &path, error) ||
        !ledger_open(session.ledger, LEDGER_READ, (LedgerVisitor){enqueue, &queue}, error) ||
        (queue.entries.count > 0 && !ledger_key(session.ledger, ROLE_GATEKEEPER, &key, error)))
        return false;
    /* Stored objects are never removed, so writers need not wait for the rest. */
    ledger_close(session.ledger);
    if (!export_start(call->pool, session.ledger, key, path, &exporter, error))
        return false;
    EACH (waiting, queue.entries)
        if (!interrupt_check(error) || !feed(exporter, waiting, error))
            return false;
    print_export(call, path, key, export_counts(exporter));
    call->says_yes = true;
    return true;
}

/* Findings are written one by one, so that they are never all held as JSON values. */
static void print_report_json(Out *out, const StoreReport *report) {
    const Problems *problems = &report->problems;
    buf_printf(&out->text,
               "{\"report\":\"warrant.verify-report@v0\",\"grade\":\"base\",\"ok\":%s,"
               "\"records\":%zu,\"errors\":%zu,\"warnings\":%zu,\"findings\":[",
               problems->errors == 0 ? "true" : "false", report->records, problems->errors,
               problems->warnings);
    EACH (problem, problems->list)
        out_json_part(out, problem == problems->list.items ? "" : ",",
                      json_build("{ss ss ss}", "level",
                                 problem->level == LEVEL_ERROR ? "ERR" : "WARN", "subject",
                                 problem->subject, "message", problem->message));
    buf_puts(&out->text, "]}\n");
}

static int compare_problems(const void *left_item, const void *right_item) {
    const Problem *left = left_item;
    const Problem *right = right_item;
    if (left->level != right->level)
        return left->level == LEVEL_ERROR ? 1 : -1;
    const int order = strcmp(left->message, right->message);
    return order != 0 ? order : strcmp(left->subject, right->subject);
}

/* Every signature earns a warning, so like warnings share a line, and errors come last. */
static void print_problems(Out *out, Problems *problems) {
    VEC_SORT(&problems->list, compare_problems);
    const Problem *list = problems->list.items;
    for (size_t i = 0, alike = 1; i < problems->list.count; i += alike) {
        const bool is_error = list[i].level == LEVEL_ERROR;
        alike = 1;
        while (i + alike < problems->warnings && same(list[i].message, list[i + alike].message))
            alike++;
        out_part(out, is_error ? STYLE_BAD : STYLE_WARNING, "%-7s", is_error ? "error" : "warning");
        out_part(out, STYLE_PLAIN, "  %-12.12s  %s", list[i].subject, list[i].message);
        if (alike > 1)
            out_part(out, STYLE_FAINT, " (and %zu more like it)", alike - 1);
        out_gap(out);
    }
}

bool command_records_verify(Call *call, Error *error) {
    (void)error; /* whatever goes wrong is a finding */
    /* This leaves nothing to clean up, so Ctrl-C may end it at once. */
    interrupt_deliver();
    StoreReport report = verify_folder(call->pool, call->operands.items[0]);
    call->says_yes = report.problems.errors == 0;
    if (call->wants_json) {
        print_report_json(&call->out, &report);
        return true;
    }
    print_problems(&call->out, &report.problems);
    out_part(&call->out, call->says_yes ? STYLE_GOOD : STYLE_BAD, "%s",
             call->says_yes ? "OK:" : "NOT OK:");
    out_line(&call->out, STYLE_PLAIN, " %s, %s, %s",
             text_count(call->pool, report.records, "record"),
             text_count(call->pool, report.problems.errors, "error"),
             text_count(call->pool, report.problems.warnings, "warning"));
    return true;
}

bool command_records_probe(Call *call, Error *error) {
    Buf request = buf_new(call->pool);
    json_t *response = NULL;
    interrupt_deliver(); /* else Ctrl-C would not end the wait for input */
    if (!fd_read(STDIN_FILENO, LARGEST_REQUEST, &request))
        return FAIL_ERRNO(error, "cannot read the request");
    if (!probe_answer(call->pool, &request, &response, error))
        return false;
    out_json(&call->out, json_incref(response));
    call->says_yes = true;
    return true;
}
