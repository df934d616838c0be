#include "extras/records/program/decision_body.h"

#include "extras/records/program/citation.h"

static json_t *reasons_json(const OpenReasons *reasons) {
    json_t *list = json_build("[]");
    EACH (reason, *reasons) {
        json_t *item = json_build("{}");
        json_put(item, "code", json_string(reason->code));
        if (reason->gate)
            json_put(item, "gate", json_string(reason->gate));
        if (reason->check)
            json_put(item, "check", json_string(reason->check));
        if (reason->incident)
            json_put(item, "incident", json_string(reason->incident));
        json_put(item, "promises", json_strings(&reason->promises));
        json_push(list, item);
    }
    return list;
}

static json_t *summary_json(const Entry *entry, const PublicDecision *decision) {
    json_t *runs = json_build("[]");
    EACH (run, decision->runs) {
        json_t *item = json_build("{}");
        json_put(item, "check", json_string(run->id));
        json_put(item, "covers", json_strings(&run->covers));
        json_put(item, "result", json_string(RESULT_NAMES[run->result]));
        json_put(item, "cause", json_text_or_null(run->cause));
        json_put(item, "isolation", json_string(ISOLATION_NAMES[run->isolation]));
        json_push(runs, item);
    }

    json_t *object = json_build("{}");
    json_put(object, "entry", json_count(entry->seq));
    json_put(object, "type", json_string(entry_type_name(entry->type)));
    json_put(object, "action", json_string(decision->action));
    json_put(object, "snapshot", json_string(decision->snapshot.text));
    json_put(object, "commit", json_text_or_null(decision->commit));
    json_put(object, "delivers", json_strings(&decision->delivers));
    json_put(object, "results", runs);
    json_put(object, "hidden",
             json_build("{so so}", "passed", json_count(decision->hidden_passed), "failed",
                        json_count(decision->hidden_failed)));
    json_put(object, "reasons", reasons_json(&decision->reasons));
    json_put(object, "rebuttals", reasons_json(&decision->rebuttals));
    return object;
}

static json_t *rule_json(const PublicDecision *decision) {
    json_t *object = json_build("{}");
    json_put(object, "gate", json_string(decision->action));
    json_put(object, "min_strength", json_string(decision->min_strength));
    json_put(object, "min_isolation", json_string(decision->min_isolation));
    json_put(object, "after", json_strings(&decision->after));
    return object;
}

/* A record's subject is the action with the snapshot, since a warrant to merge a snapshot is no
 * warrant to release it. */
static json_t *question_json(const PublicDecision *decision) {
    return json_build("{ss ss}", "action", decision->action, "snapshot", decision->snapshot.text);
}

static bool put_json(Writer *writer, json_t *value, Digest *hash, Error *error) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, value);
    return writer_put_blob(writer, &bytes, hash, error);
}

static const char *headline(Pool *pool, const Entry *entry, const PublicDecision *decision) {
    return pool_printf(pool, "%s %s for snapshot %s",
                       entry->type == ENTRY_WARRANT ? "Granted" : "Denied", decision->action,
                       decision->snapshot.text);
}

static void add_reason_texts(json_t *because, const char *kind, const OpenReasons *reasons) {
    EACH (reason, *reasons) {
        SCOPED_POOL(local);
        Buf text = buf_new(local);
        buf_printf(&text, "%s: %s", kind, reason->code);
        if (reason->gate)
            buf_printf(&text, "; gate %s", reason->gate);
        if (reason->check)
            buf_printf(&text, "; check %s", reason->check);
        if (reason->incident)
            buf_printf(&text, "; incident %s", reason->incident);
        if (reason->promises.count > 0)
            buf_printf(&text, "; for %s", strings_join(local, &reason->promises, ", "));
        buf_puts(&text, ".");
        json_push(because, citation_prose(text.data));
    }
}

static bool add_reasons(const Store *store, Writer *writer, const Entry *entry,
                        const PublicDecision *decision, json_t *because, Error *error) {
    SCOPED_POOL(local);
    /* A pass is no reason to reject, and would make a denial look as if it could be rechecked. */
    EACH (run, decision->runs) {
        if (entry->type != ENTRY_WARRANT && run->result == RESULT_PASS)
            continue;
        if (!citation_add(store, writer, decision, run, because, error))
            return false;
    }
    json_push(because,
              citation_prose(pool_printf(local, "Hidden checks: %zu passed, %zu failed.",
                                         decision->hidden_passed, decision->hidden_failed)));
    add_reason_texts(because, "Reason", &decision->reasons);
    add_reason_texts(because, "Rebuttal", &decision->rebuttals);
    if (entry->type == ENTRY_OVERRIDDEN)
        json_push(because, citation_prose("Overridden: a principal let this snapshot through in "
                                          "spite of the denial. It has no warrant."));
    return true;
}

bool decision_body_fill(const Store *store, Writer *writer, const Entry *entry,
                        const PublicDecision *decision, json_t *body, Error *error) {
    SCOPED_POOL(local);
    json_t *because = json_own(local, json_build("[]"));
    Buf promises;
    Digest intent;
    Digest rule;
    Digest question;
    Digest summary;
    if (!store_get(local, store, &decision->intent, &promises, error))
        return false;
    if (!writer_put_blob(writer, &promises, &intent, error))
        return false;
    if (!put_json(writer, rule_json(decision), &rule, error))
        return false;
    if (!put_json(writer, question_json(decision), &question, error))
        return false;
    if (!put_json(writer, summary_json(entry, decision), &summary, error))
        return false;
    if (!add_reasons(store, writer, entry, decision, because, error))
        return false;
    json_put(body, "decision", json_string(entry->type == ENTRY_WARRANT ? "accept" : "reject"));
    json_put(body, "subject",
             json_build("{ss ss}", "hash", digest_hex(&question), "note",
                        headline(local, entry, decision)));
    json_put(body, "under", json_build("[s s]", digest_hex(&intent), digest_hex(&rule)));
    json_put(body, "evidence", json_build("[s]", digest_hex(&summary)));
    json_put(body, "because", json_incref(because));
    return true;
}
