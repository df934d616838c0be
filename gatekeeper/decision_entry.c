#include "gatekeeper/decision_entry.h"

#include "gatekeeper/rule.h"
#include "policy/policy_json.h"

EntryType decision_entry_type(const Decision *decision) {
    static const EntryType TYPES[] = {[VERDICT_DENIED] = ENTRY_DENIAL,
                                      [VERDICT_OVERRIDDEN] = ENTRY_OVERRIDDEN,
                                      [VERDICT_GRANTED] = ENTRY_WARRANT};
    return TYPES[decision->verdict];
}

static json_t *signer_json(const Approval *signer) {
    json_t *value = json_build("{}");
    json_put(value, "entry", json_count(signer->stamp.seq));
    json_put(value, "by", json_string(signer->stamp.by));
    return value;
}

static json_t *backing_json(const Approvals *approvals) {
    if (!approvals)
        return json_null();

    const Approval *latest = &approvals->signers.items[approvals->signers.count - 1];
    json_t *backing = signer_json(latest);
    json_put(backing, "baseline", json_string(latest->baseline.text));
    if (approvals->signers.count == 1)
        return backing;

    json_t *others = json_build("[]");
    EACH (signer, approvals->signers)
        if (signer != latest)
            json_push(others, signer_json(signer));
    json_put(backing, "others", others);
    return backing;
}

static json_t *grounds_json(const Decision *decision) {
    json_t *grounds = json_build("[]");
    EACH (ground, decision->grounds) {
        json_t *value = json_build("{}");
        json_put(value, "check", json_string(ground->check->label.id));
        json_put(value, "entry", json_count(ground->pass->seq));
        json_put(value, "evidence", json_string(ground->pass->evidence.text));
        json_push(grounds, value);
    }
    return grounds;
}

static json_t *qualifier_json(const Decision *decision) {
    if (decision->grounds.count == 0)
        return json_null();
    return json_string(STRENGTH_NAMES[decision->qualifier]);
}

static json_t *claim_json(const Decision *decision) {
    SCOPED_POOL(local);
    return json_string(pool_printf(local, "%s keeps the promises that the gate %s demands",
                                   decision->snapshot.text, decision->request.gate->name));
}

static json_t *risk_json(const Decision *decision) {
    const Risk *risk = &decision->request.risk;
    const bool has_base = risk->base.text[0] != '\0';
    json_t *value = json_build("{}");
    json_put(value, "classes", json_strings(&decision->demands.classes));
    json_put(value, "changed", json_count(risk->changed));
    json_put(value, "base", has_base ? json_string(risk->base.text) : json_null());
    if (risk->spent > 0)
        json_put(value, "spent", json_count(risk->spent));
    return value;
}

static void put_optional_text(json_t *data, const char *key, const char *text) {
    if (text)
        json_put(data, key, json_string(text));
}

static void put_risk(json_t *data, const Decision *decision) {
    if (decision->demands.classes.count == 0)
        return;
    const Signoff *signoff = decision->signoff;
    json_put(data, "risk", risk_json(decision));
    json_put(data, "signoff", signoff ? json_count(signoff->stamp.seq) : json_null());
    /* The format has this member even in a build without the extra whose rule fills it in. */
    json_put(data, "bond", json_null());
}

static void put_pinning(json_t *data, const Decision *decision) {
    const Request *request = &decision->request;
    if (request->in_workspace.count > 0)
        json_put(data, "in_workspace", json_strings(&request->in_workspace));
    if (request->pinning.pin == 0)
        return;

    json_t *pinning = json_build("{sb}", "is_base", decision->is_base);
    pinning_put(pinning, &request->pinning);
    EACH (ground, decision->grounds)
        if (ground->pass->pinned)
            json_put(pinning, "reference", json_string(ground->pass->pinned->reference.text));
    json_put(data, "pinning", checkout_put(pinning, &request->checkout));
}

json_t *decision_json(const Decision *decision) {
    const Request *request = &decision->request;
    const Override *override = decision->override;
    json_t *data = json_build("{}");

    /* Every decision has these members. */
    json_put(data, "action", json_string(request->gate->name));
    json_put(data, "snapshot", json_string(decision->snapshot.text));
    json_put(data, "baseline", json_string(decision->baseline.text));
    json_put(data, "delivers", json_strings(&request->delivers));
    json_put(data, "claim", claim_json(decision));
    json_put(data, "grounds", grounds_json(decision));
    json_put(data, "rule", policy_gate_json(request->gate));
    json_put(data, "backing", backing_json(decision->backing));
    json_put(data, "qualifier", qualifier_json(decision));
    json_put(data, "rebuttals", reasons_json(&decision->rebuttals));
    json_put(data, "reasons", reasons_json(&decision->reasons));
    json_put(data, "override", override ? json_count(override->stamp.seq) : json_null());
    json_put(data, "gatekeeper", json_string("warrant " WARRANT_VERSION));

    /* The others are left out when they have no value. An audit compares entries exactly, so an
     * old decision must not gain a member when it is derived again. */
    put_optional_text(data, "commit", request->commit);
    put_optional_text(data, "into", request->into);
    put_optional_text(data, "change", request->change);
    if (decision->controls)
        json_put(data, "controls", json_count(decision->controls->stamp.seq));
    if (request->edition > EDITION_1)
        json_put(data, "edition", json_count(request->edition));
    if (request->lag > 0)
        json_put(data, "lag", json_count((uint64_t)request->lag));
    if (request->landing.checkout.folder)
        json_put(data, "landing", landing_json(&request->landing));
    put_pinning(data, decision);
    put_optional_text(data, "builder", request->builder);
    put_optional_text(data, "harness", request->harness);
    put_risk(data, decision);

    for (const Rule *const *rule = RULES; *rule; rule++)
        if ((*rule)->record)
            (*rule)->record(data, decision);
    return data;
}

/* Leaves `count` alone if the member is absent. False if it is there and malformed. */
static bool read_optional_count(const json_t *object, const char *key, uint64_t *count) {
    if (!json_object_get(object, key))
        return true;
    return json_get_count(object, key, count);
}

/* The paths that were left out of the snapshot are taken from the recorded rebuttal, since the
 * ledger holds nothing else to derive them from. */
static bool read_left_out(Pool *pool, const json_t *rebuttal, Request *request) {
    Strings paths = {0};
    uint64_t count = 0;
    if (!json_get_strings(pool, rebuttal, "paths", &paths))
        return false;
    if (!json_get_count(rebuttal, "count", &count))
        return false;
    if (count < paths.count)
        return false;

    EACH (path, paths)
        VEC_PUSH(pool, &request->left_out, text_percent_decode(pool, *path));
    request->more_left_out = count - paths.count;
    return true;
}

static bool read_edition(const json_t *data, Edition *edition) {
    /* Decisions of the first edition do not name it. */
    uint64_t number = EDITION_1;
    if (!read_optional_count(data, "edition", &number))
        return false;

    /* Cap the number, so that the cast cannot turn an unknown edition into a known one. */
    if (number > EDITION_NEWEST)
        number = EDITION_NEWEST + 1;
    *edition = (Edition)number;
    return number >= EDITION_1;
}

static bool read_lag(const json_t *data, int64_t *lag) {
    uint64_t seconds = 0;
    if (!read_optional_count(data, "lag", &seconds))
        return false;
    *lag = (int64_t)seconds;
    return true;
}

static bool read_pinning(Pool *pool, const json_t *data, Request *request) {
    if (json_object_get(data, "in_workspace") &&
        !json_get_strings(pool, data, "in_workspace", &request->in_workspace))
        return false;

    const json_t *pinning = json_object_get(data, "pinning");
    if (!pinning)
        return true;
    if (!pinning_read(pinning, &request->pinning))
        return false;
    return checkout_read(pinning, &request->checkout);
}

static bool read_risk(Pool *pool, const json_t *object, Risk *risk) {
    if (!json_get_strings(pool, object, "classes", &risk->classes))
        return false;
    if (!json_get_count(object, "changed", &risk->changed))
        return false;
    if (!read_optional_count(object, "spent", &risk->spent))
        return false;
    if (json_is_null(json_object_get(object, "base")))
        return true;
    return json_get_digest(object, "base", &risk->base);
}

bool request_read(Pool *pool, const Entry *entry, const char **action, Request *request) {
    const json_t *data = entry->data;
    *request = (Request){.commit = json_string_value(json_object_get(data, "commit")),
                         .into = json_string_value(json_object_get(data, "into")),
                         .change = json_string_value(json_object_get(data, "change")),
                         .builder = json_string_value(json_object_get(data, "builder")),
                         .harness = json_string_value(json_object_get(data, "harness")),
                         .now = entry->time};
    if (!read_edition(data, &request->edition))
        return false;
    if (!read_lag(data, &request->lag))
        return false;
    if (!read_pinning(pool, data, request))
        return false;

    const json_t *landing = json_object_get(data, "landing");
    if (landing && !landing_read(pool, landing, &request->landing))
        return false;

    const json_t *risk = json_object_get(data, "risk");
    if (risk && !read_risk(pool, risk, &request->risk))
        return false;

    const json_t *rebuttals = json_object_get(data, "rebuttals");
    for (size_t i = 0; i < json_array_size(rebuttals); i++) {
        const json_t *rebuttal = json_array_get(rebuttals, i);
        if (json_object_get(rebuttal, "paths") && !read_left_out(pool, rebuttal, request))
            return false;
    }

    if (!json_get_text(data, "action", action))
        return false;
    return json_get_strings(pool, data, "delivers", &request->delivers);
}
