#include "extras/records/program/decision_body.h"

#include "extras/records/program/citation.h"

static json_t *reasons_json(const OpenReasons *reasons) {
    json_t *list = json_build("[]");
    EACH (reason, *reasons)
        json_push(list, json_build("{ss ss* ss* ss* so}", "code", reason->code, "gate",
                                   reason->gate, "check", reason->check, "incident",
                                   reason->incident, "promises", json_strings(&reason->promises)));
    return list;
}

static json_t *summary_json(const Entry *entry, const PublicDecision *decision) {
    json_t *runs = json_build("[]");
    EACH (run, decision->runs)
        json_push(runs,
                  json_build("{ss so ss ss? ss}", "check", run->id, "covers",
                             json_strings(&run->covers), "result", RESULT_NAMES[run->result],
                             "cause", run->cause, "isolation", ISOLATION_NAMES[run->isolation]));
    return json_build("{so ss ss ss ss? so so s{so so} so so}", "entry", json_count(entry->seq),
                      "type", entry_type_name(entry->type), "action", decision->action, "snapshot",
                      decision->snapshot.text, "commit", decision->commit, "delivers",
                      json_strings(&decision->delivers), "results", runs, "hidden", "passed",
                      json_count(decision->hidden_passed), "failed",
                      json_count(decision->hidden_failed), "reasons",
                      reasons_json(&decision->reasons), "rebuttals",
                      reasons_json(&decision->rebuttals));
}

static json_t *rule_json(const PublicDecision *decision) {
    return json_build("{ss ss ss so}", "gate", decision->action, "min_strength",
                      decision->min_strength, "min_isolation", decision->min_isolation, "after",
                      json_strings(&decision->after));
}

/* Not the snapshot alone: a warrant to merge it is none to release it. */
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
    EACH (run, decision->runs)
        if ((entry->type == ENTRY_WARRANT || run->result != RESULT_PASS) &&
            !citation_add(store, writer, decision, run, because, error))
            return false;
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
    if (!store_get(local, store, &decision->intent, &promises, error) ||
        !writer_put_blob(writer, &promises, &intent, error) ||
        !put_json(writer, rule_json(decision), &rule, error) ||
        !put_json(writer, question_json(decision), &question, error) ||
        !put_json(writer, summary_json(entry, decision), &summary, error) ||
        !add_reasons(store, writer, entry, decision, because, error))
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
