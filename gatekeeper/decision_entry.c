#include "gatekeeper/decision_entry.h"

#include "gatekeeper/rule.h"

EntryType decision_entry_type(const Decision *decision) {
    static const EntryType TYPES[] = {[VERDICT_DENIED] = ENTRY_DENIAL,
                                      [VERDICT_OVERRIDDEN] = ENTRY_OVERRIDDEN,
                                      [VERDICT_GRANTED] = ENTRY_WARRANT};
    return TYPES[decision->verdict];
}

static json_t *backing_json(const Approvals *approvals) {
    if (!approvals)
        return json_null();
    const Approval *latest = &approvals->signers.items[approvals->signers.count - 1];
    json_t *others = approvals->signers.count > 1 ? json_build("[]") : NULL;
    EACH (signer, approvals->signers)
        if (signer != latest)
            json_push(others, json_build("{so ss}", "entry", json_count(signer->stamp.seq), "by",
                                         signer->stamp.by));
    return json_build("{so ss ss so*}", "entry", json_count(latest->stamp.seq), "by",
                      latest->stamp.by, "baseline", latest->baseline.text, "others", others);
}

static json_t *risk_put(json_t *data, const Decision *decision) {
    const Request *request = &decision->request;
    const Digest *base = &request->risk.base;
    if (request->builder)
        json_put(data, "builder", json_string(request->builder));
    if (request->harness)
        json_put(data, "harness", json_string(request->harness));
    if (decision->demands.classes.count == 0)
        return data;
    json_put(data, "risk",
             json_build("{so so ss? so*}", "classes", json_strings(&decision->demands.classes),
                        "changed", json_count(request->risk.changed), "base",
                        base->text[0] != '\0' ? base->text : NULL, "spent",
                        request->risk.spent > 0 ? json_count(request->risk.spent) : NULL));
    json_put(data, "signoff",
             decision->signoff ? json_count(decision->signoff->stamp.seq) : json_null());
    /* The format has this member even in a build whose rules never fill it in. */
    json_put(data, "bond", json_null());
    return data;
}

static json_t *pinning_put_all(json_t *data, const Decision *decision) {
    const Request *request = &decision->request;
    if (request->in_workspace.count > 0)
        json_put(data, "in_workspace", json_strings(&request->in_workspace));
    if (request->pinning.pin == 0)
        return data;
    json_t *pinning = json_build("{sb}", "is_base", decision->is_base);
    pinning_put(pinning, &request->pinning);
    EACH (ground, decision->grounds)
        if (ground->pass->pinned)
            json_put(pinning, "reference", json_string(ground->pass->pinned->reference.text));
    json_put(data, "pinning", checkout_put(pinning, &request->checkout));
    return data;
}

json_t *decision_json(const Decision *decision) {
    SCOPED_POOL(local);
    const Gate *gate = decision->request.gate;
    json_t *grounds = json_build("[]");
    EACH (ground, decision->grounds)
        json_push(grounds, json_build("{ss so ss}", "check", ground->check->label.id, "entry",
                                      json_count(ground->pass->seq), "evidence",
                                      ground->pass->evidence.text));
    const char *claim = pool_printf(local, "%s keeps the promises that the gate %s demands",
                                    decision->snapshot.text, gate->name);
    json_t *data = json_build(
        "{ss ss ss so ss so so so ss? so so so ss ss* ss* ss* so*}", "action", gate->name,
        "snapshot", decision->snapshot.text, "baseline", decision->baseline.text, "delivers",
        json_strings(&decision->request.delivers), "claim", claim, "grounds", grounds, "rule",
        policy_gate_json(gate), "backing", backing_json(decision->backing), "qualifier",
        decision->grounds.count > 0 ? STRENGTH_NAMES[decision->qualifier] : NULL, "rebuttals",
        reasons_json(&decision->rebuttals), "reasons", reasons_json(&decision->reasons), "override",
        decision->override ? json_count(decision->override->stamp.seq) : json_null(), "gatekeeper",
        "warrant " WARRANT_VERSION, "commit", decision->request.commit, "into",
        decision->request.into, "change", decision->request.change, "controls",
        decision->controls ? json_count(decision->controls->stamp.seq) : NULL);
    if (decision->request.edition > EDITION_1)
        json_put(data, "edition", json_count(decision->request.edition));
    if (decision->request.lag > 0)
        json_put(data, "lag", json_count((uint64_t)decision->request.lag));
    if (decision->request.landing.checkout.folder)
        json_put(data, "landing", landing_json(&decision->request.landing));
    pinning_put_all(data, decision);
    risk_put(data, decision);
    for (const Rule *const *rule = RULES; *rule; rule++)
        if ((*rule)->record)
            (*rule)->record(data, decision);
    return data;
}

/* What a snapshot left out is the gatekeeper's word: the ledger holds nothing to derive it from. */
static bool left_out_read(Pool *pool, const json_t *rebuttal, Request *request) {
    Strings paths = {0};
    uint64_t count = 0;
    if (!json_get_strings(pool, rebuttal, "paths", &paths) ||
        !json_get_count(rebuttal, "count", &count) || count < paths.count)
        return false;
    EACH (path, paths)
        VEC_PUSH(pool, &request->left_out, text_percent_decode(pool, *path));
    request->more_left_out = count - paths.count;
    return true;
}

/* Decisions of the first edition do not name it. */
static bool edition_read(const json_t *data, Edition *edition) {
    uint64_t number = EDITION_1;
    if (json_object_get(data, "edition") && !json_get_count(data, "edition", &number))
        return false;
    *edition = number > EDITION_NEWEST ? EDITION_NEWEST + 1 : (Edition)number;
    return number >= EDITION_1;
}

static bool lag_read(const json_t *data, int64_t *lag) {
    uint64_t seconds = 0;
    if (json_object_get(data, "lag") && !json_get_count(data, "lag", &seconds))
        return false;
    *lag = (int64_t)seconds;
    return true;
}

static bool pinning_read_all(Pool *pool, const json_t *data, Request *request) {
    const json_t *pinning = json_object_get(data, "pinning");
    if (json_object_get(data, "in_workspace") &&
        !json_get_strings(pool, data, "in_workspace", &request->in_workspace))
        return false;
    if (!pinning)
        return true;
    return pinning_read(pinning, &request->pinning) && checkout_read(pinning, &request->checkout);
}

bool request_read(Pool *pool, const Entry *entry, const char **action, Request *request) {
    const json_t *risk = json_object_get(entry->data, "risk");
    const json_t *rebuttals = json_object_get(entry->data, "rebuttals");
    *request = (Request){.commit = json_string_value(json_object_get(entry->data, "commit")),
                         .into = json_string_value(json_object_get(entry->data, "into")),
                         .change = json_string_value(json_object_get(entry->data, "change")),
                         .builder = json_string_value(json_object_get(entry->data, "builder")),
                         .harness = json_string_value(json_object_get(entry->data, "harness")),
                         .now = entry->time};
    if (!edition_read(entry->data, &request->edition) || !lag_read(entry->data, &request->lag))
        return false;
    if (!pinning_read_all(pool, entry->data, request))
        return false;
    const json_t *landing = json_object_get(entry->data, "landing");
    if (landing && !landing_read(pool, landing, &request->landing))
        return false;
    if (risk && !(json_get_strings(pool, risk, "classes", &request->risk.classes) &&
                  json_get_count(risk, "changed", &request->risk.changed) &&
                  (!json_object_get(risk, "spent") ||
                   json_get_count(risk, "spent", &request->risk.spent)) &&
                  (json_is_null(json_object_get(risk, "base")) ||
                   json_get_digest(risk, "base", &request->risk.base))))
        return false;
    for (size_t i = 0; i < json_array_size(rebuttals); i++) {
        const json_t *rebuttal = json_array_get(rebuttals, i);
        if (json_object_get(rebuttal, "paths") && !left_out_read(pool, rebuttal, request))
            return false;
    }
    return json_get_text(entry->data, "action", action) &&
           json_get_strings(pool, entry->data, "delivers", &request->delivers);
}
