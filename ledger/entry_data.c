#include "ledger/entry_data.h"

#include "base/clock.h"

json_t *approval_json(const Approval *approval) {
    json_t *quorums = approval->quorums.count > 0 ? json_build("{}") : NULL;
    EACH (quorum, approval->quorums)
        json_put(quorums, quorum->gate, json_count(quorum->keys));
    return json_build("{ss ss so*}", "baseline", approval->baseline.text, "note", approval->note,
                      "approvals", quorums);
}

bool approval_read(Pool *pool, const Entry *entry, Approval *approval) {
    json_t *quorums = json_object_get(entry->data, "approvals");
    *approval = (Approval){.stamp = stamp_of(entry)};
    for (void *at = json_object_iter(quorums); at; at = json_object_iter_next(quorums, at)) {
        Quorum quorum = {.gate = json_object_iter_key(at)};
        if (!json_get_count(quorums, quorum.gate, &quorum.keys))
            return false;
        if (approval->quorums.count == POLICY_MOST_GATES)
            return false;
        VEC_PUSH(pool, &approval->quorums, quorum);
    }
    if (!json_get_digest(entry->data, "baseline", &approval->baseline))
        return false;
    return json_get_text(entry->data, "note", &approval->note);
}

json_t *cause_json(Cause cause) {
    return json_build("s?", cause == CAUSE_NONE ? NULL : CAUSE_NAMES[cause]);
}

const char *const HIDDEN_NAMES[] = {"", "passed", "failed", "pending", "blocked", NULL};
const char *const FILES_NAMES[] = {"", "kept", "strayed", NULL};

bool base_is_set(const Base *base) {
    return base->folder.text[0] != '\0' || base->commit.text[0] != '\0';
}

json_t *guard_put(json_t *data, const Guard *guard) {
    const char *const members[][2] = {{"contract", guard->contract.text},
                                      {"files", FILES_NAMES[guard->files]},
                                      {"base_folder", guard->base.folder.text},
                                      {"base_commit", guard->base.commit.text}};
    for (size_t i = 0; i < LENGTH(members); i++)
        if (*members[i][1])
            json_put(data, members[i][0], json_string(members[i][1]));
    if (guard->base.is_assumed)
        json_put(data, "assumed", json_true());
    return data;
}

static json_t *origin_put(json_t *data, const Origin *origin) {
    SCOPED_POOL(local);
    if (origin->bundle.text[0] == '\0')
        return data;
    json_put(data, "bundle", json_string(origin->bundle.text));
    json_put(data, "runner", json_string(origin->runner.text));
    json_put(data, "ran", json_string(clock_format(local, origin->time)));
    return data;
}

static bool origin_read(const json_t *data, Origin *origin) {
    const char *time = NULL;
    const bool is_collected = json_object_get(data, "bundle") != NULL;

    if (is_collected) {
        if (!json_get_digest(data, "bundle", &origin->bundle))
            return false;
        if (!json_get_digest(data, "runner", &origin->runner))
            return false;
    } else if (!json_object_get(data, "ran")) {
        return true;
    }
    if (!json_get_text(data, "ran", &time))
        return false;
    return clock_parse(time, &origin->time);
}

void finding_stamp(Finding *finding, const Entry *entry, const Origin *origin) {
    finding->seq = entry->seq;
    finding->key = entry->key;
    finding->runner = origin->runner;
    finding->recorded = entry->time;
    /* Evidence ages from when it ran. Collecting or recording it later makes it no fresher. */
    const bool ran_earlier = origin->time != 0 && origin->time < entry->time;
    finding->time = ran_earlier ? origin->time : entry->time;
}

json_t *verification_json(const Verification *verification) {
    json_t *results = json_build("[]");
    EACH (finding, verification->findings)
        json_push(results,
                  json_build("{ss ss ss so ss ss so*}", "check", finding->check, "digest",
                             finding->check_digest.text, "result", RESULT_NAMES[finding->result],
                             "cause", cause_json(finding->cause), "isolation",
                             ISOLATION_NAMES[finding->isolation], "evidence",
                             finding->evidence.text, "pinned", pinned_run_json(finding->pinned)));
    json_t *steps = verification->steps.count > 0 ? json_build("[]") : NULL;
    EACH (step, verification->steps)
        json_push(steps, json_build("{ss so sb sb ss}", "result", RESULT_NAMES[step->result],
                                    "cause", cause_json(step->cause), "cached", step->is_cached,
                                    "network", step->network, "output", step->output.text));
    json_t *data = json_build(
        "{ss ss so ss* ss* so* ss* ss*}", "snapshot", verification->snapshot.text, "baseline",
        verification->baseline.text, "results", results, "commit", verification->commit, "into",
        verification->into, "setup", steps, "change", verification->change, "hidden",
        verification->hidden == HIDDEN_UNRUN ? NULL : HIDDEN_NAMES[verification->hidden]);
    if (verification->delivers.count > 0)
        json_put(data, "delivers", json_strings(&verification->delivers));
    if (verification->is_incomplete)
        json_put(data, "incomplete", json_true());
    if (verification->is_partial)
        json_put(data, "partial", json_true());
    return guard_put(origin_put(data, &verification->origin), &verification->guard);
}

static int term_at(const json_t *object, const char *key, const char *const *names) {
    return term_find(names, json_string_value(json_object_get(object, key)));
}

static bool finding_read(Pool *pool, const json_t *value, Finding *finding) {
    const int result = term_at(value, "result", RESULT_NAMES);
    const int isolation = term_at(value, "isolation", ISOLATION_NAMES);
    const int cause = result == RESULT_ERROR ? term_at(value, "cause", CAUSE_NAMES) : CAUSE_NONE;

    if (result < 0 || isolation < 0 || cause < 0)
        return false;
    finding->result = (Result)result;
    finding->isolation = (Isolation)isolation;
    finding->cause = (Cause)cause;
    if (!json_get_text(value, "check", &finding->check))
        return false;
    if (!json_get_digest(value, "digest", &finding->check_digest))
        return false;
    if (!json_get_digest(value, "evidence", &finding->evidence))
        return false;
    return pinned_run_read(pool, json_object_get(value, "pinned"), &finding->pinned);
}

bool verification_read(Pool *pool, const Entry *entry, Verification *verification) {
    const json_t *results = json_object_get(entry->data, "results");
    *verification = (Verification){0};
    if (!origin_read(entry->data, &verification->origin))
        return false;
    for (size_t i = 0; i < json_array_size(results); i++) {
        Finding finding = {0};
        finding_stamp(&finding, entry, &verification->origin);
        if (!finding_read(pool, json_array_get(results, i), &finding))
            return false;
        VEC_PUSH(pool, &verification->findings, finding);
    }
    if (!json_is_array(results))
        return false;
    if (!json_get_digest(entry->data, "snapshot", &verification->snapshot))
        return false;
    return json_get_digest(entry->data, "baseline", &verification->baseline);
}

json_t *reopening_json(const Reopening *reopening) {
    return json_build("{ss ss ss ss}", "snapshot", reopening->snapshot.text, "check",
                      reopening->check, "digest", reopening->check_digest.text, "reason",
                      reopening->reason);
}

bool reopening_read(const Entry *entry, Reopening *reopening) {
    *reopening = (Reopening){.stamp = stamp_of(entry)};
    if (!json_get_digest(entry->data, "snapshot", &reopening->snapshot))
        return false;
    if (!json_get_text(entry->data, "check", &reopening->check))
        return false;
    if (!json_get_digest(entry->data, "digest", &reopening->check_digest))
        return false;
    return json_get_text(entry->data, "reason", &reopening->reason);
}

json_t *override_json(const Override *override) {
    SCOPED_POOL(local);
    return json_build("{ss ss ss ss}", "snapshot", override->snapshot.text, "action",
                      override->action, "until", clock_format(local, override->until), "reason",
                      override->reason);
}

bool override_read(const Entry *entry, Override *override) {
    const char *until = NULL;
    *override = (Override){.stamp = stamp_of(entry)};
    if (!json_get_digest(entry->data, "snapshot", &override->snapshot))
        return false;
    if (!json_get_text(entry->data, "action", &override->action))
        return false;
    if (!json_get_text(entry->data, "until", &until))
        return false;
    if (!clock_parse(until, &override->until))
        return false;
    return json_get_text(entry->data, "reason", &override->reason);
}

json_t *incident_json(const Incident *incident) {
    const Target *against = &incident->against;
    if (against->warrant == 0)
        return json_build("{ss ss so}", "incident", incident->id, "description",
                          incident->description, "promises", json_strings(&incident->promises));
    return json_build("{ss ss so so ss ss ss ss? sb}", "incident", incident->id, "description",
                      incident->description, "promises", json_strings(&incident->promises),
                      "warrant", json_count(against->warrant), "action", against->action,
                      "snapshot", against->snapshot.text, "builder", against->builder, "harness",
                      against->harness, "refutation", incident->is_refutation);
}

bool incident_read(Pool *pool, const Entry *entry, Incident *incident) {
    const json_t *data = entry->data;
    Target *against = &incident->against;

    *incident = (Incident){.stamp = stamp_of(entry)};
    if (json_get_count(data, "warrant", &against->warrant) && against->warrant > 0) {
        against->harness = json_string_value(json_object_get(data, "harness"));
        incident->is_refutation = json_is_true(json_object_get(data, "refutation"));
        if (!json_get_text(data, "action", &against->action))
            return false;
        if (!json_get_digest(data, "snapshot", &against->snapshot))
            return false;
        if (!json_get_text(data, "builder", &against->builder))
            return false;
    }
    if (!json_get_text(data, "incident", &incident->id))
        return false;
    if (!json_get_text(data, "description", &incident->description))
        return false;
    return json_get_strings(pool, data, "promises", &incident->promises);
}

json_t *signoff_json(const Signoff *signoff) {
    return json_build("{ss ss}", "action", signoff->action, "snapshot", signoff->snapshot.text);
}

bool signoff_read(const Entry *entry, Signoff *signoff) {
    *signoff = (Signoff){.stamp = stamp_of(entry)};
    if (!json_get_text(entry->data, "action", &signoff->action))
        return false;
    return json_get_digest(entry->data, "snapshot", &signoff->snapshot);
}

json_t *closing_json(const Closing *closing) {
    return json_build("{ss ss}", "incident", closing->incident, "reason", closing->reason);
}

bool closing_read(const Entry *entry, Closing *closing) {
    *closing = (Closing){.stamp = stamp_of(entry)};
    if (!json_get_text(entry->data, "incident", &closing->incident))
        return false;
    return json_get_text(entry->data, "reason", &closing->reason);
}

json_t *delivery_json(const char *promise) {
    return json_build("{ss}", "promise", promise);
}

bool delivery_read(const Entry *entry, const char **promise) {
    return json_get_text(entry->data, "promise", promise);
}

json_t *revocation_json(const Revocation *revocation) {
    return json_build("{so ss ss ss}", "warrant", json_count(revocation->warrant), "snapshot",
                      revocation->snapshot.text, "action", revocation->action, "reason",
                      revocation->reason);
}

bool revocation_read(const Entry *entry, Revocation *revocation) {
    *revocation = (Revocation){.stamp = stamp_of(entry)};
    if (!json_get_count(entry->data, "warrant", &revocation->warrant))
        return false;
    if (!json_get_digest(entry->data, "snapshot", &revocation->snapshot))
        return false;
    if (!json_get_text(entry->data, "action", &revocation->action))
        return false;
    return json_get_text(entry->data, "reason", &revocation->reason);
}
