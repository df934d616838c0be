#include "gatekeeper/decision.h"

const char *const VERDICT_NAMES[] = {"denied", "overridden", "granted", NULL};

const char *const REASON_NAMES[] = {
    [REASON_NOT_APPROVED] = "not_approved",
    [REASON_BASELINE_CHANGED] = "baseline_changed",
    [REASON_NO_CHECKS] = "no_checks",
    [REASON_NO_EVIDENCE] = "no_evidence",
    [REASON_CHECK_FAILED] = "check_failed",
    [REASON_CHECK_ERROR] = "check_error",
    [REASON_FLAKY] = "flaky",
    [REASON_WEAK_STRENGTH] = "weak_strength",
    [REASON_WEAK_ISOLATION] = "weak_isolation",
    [REASON_UNCOVERED] = "uncovered",
    [REASON_INCIDENT_OPEN] = "incident_open",
    [REASON_PRIOR_GATE] = "prior_gate",
    [REASON_TOO_FEW_APPROVALS] = "too_few_approvals",
    [REASON_STALE_EVIDENCE] = "stale_evidence",
    [REASON_VOID_EVIDENCE] = "void_evidence",
    [REASON_REVOKED] = "revoked",
    [REASON_TOO_MANY_ATTEMPTS] = "too_many_attempts",
    [REASON_VIOLATION] = "violation",
    [REASON_CONTRACT_UNCHECKED] = "contract_unchecked",
    [REASON_RUN_UNFINISHED] = "run_unfinished",
    [REASON_NO_CONTROLS] = "no_controls",
    [REASON_CONTROLS_FAILED] = "controls_failed",
    [REASON_NO_MUTATION_SCORE] = "no_mutation_score",
    [REASON_LOW_MUTATION_SCORE] = "low_mutation_score",
    [REASON_NO_SIGNOFF] = "no_signoff",
    [REASON_OUT_OF_CREDIT] = "out_of_credit",
    [REASON_NOT_PINNED] = "not_pinned",
    [REBUTTAL_UNCHECKED] = "unchecked",
    [REBUTTAL_PENDING] = "pending",
    [REBUTTAL_VISIBLE_ONLY] = "visible_only",
    [REBUTTAL_JUDGED_ONLY] = "judged_only",
    [REBUTTAL_SHARED_ONLY] = "shared_only",
    [REBUTTAL_UNSANDBOXED] = "unsandboxed",
    [REBUTTAL_NETWORK] = "network",
    [REBUTTAL_SETUP] = "setup",
    [REBUTTAL_EARLIER_ERROR] = "earlier_error",
    [REBUTTAL_REOPENED] = "reopened",
    [REBUTTAL_INCIDENT_UNGUARDED] = "incident_unguarded",
    [REBUTTAL_LEFT_OUT] = "left_out",
    [REBUTTAL_REINSTATED] = "reinstated",
    [REBUTTAL_ATTEMPTS] = "attempts",
    [REBUTTAL_CONTRACT_WARNING] = "contract_warning",
    [REBUTTAL_NO_RUN] = "no_run",
    [REBUTTAL_ASSUMED_BASE] = "assumed_base",
    [REBUTTAL_TRIALS] = "trials",
    [REBUTTAL_MUTANTS] = "mutants",
    [REBUTTAL_FAILING_TESTS] = "failing_tests",
    [REBUTTAL_UNPINNED_TESTS] = "unpinned_tests",
    [REBUTTAL_BUILDERS_TESTS] = "builders_tests",
    [REBUTTAL_SHARED_TESTS] = "shared_tests",
    NULL,
};

/* A new code tells nothing until someone has thought about it. */
Disclosure reason_disclosure(ReasonCode code, Cause cause) {
    switch (code) {
    case REASON_NOT_APPROVED:
    case REASON_BASELINE_CHANGED:
    case REASON_NO_CHECKS:
    case REASON_INCIDENT_OPEN:
    case REASON_PRIOR_GATE:
    case REASON_TOO_FEW_APPROVALS:
    case REASON_REVOKED:
    case REASON_TOO_MANY_ATTEMPTS:
    case REASON_VIOLATION:
    case REASON_CONTRACT_UNCHECKED:
    case REASON_RUN_UNFINISHED:
    case REASON_NO_CONTROLS:
    case REASON_NO_MUTATION_SCORE:
    case REASON_NO_SIGNOFF:
    case REASON_OUT_OF_CREDIT:
    case REBUTTAL_ATTEMPTS:
    case REBUTTAL_CONTRACT_WARNING:
    case REBUTTAL_PENDING:
    case REBUTTAL_LEFT_OUT:
        return DISCLOSE_ALL;
    case REASON_NO_EVIDENCE:
    case REASON_STALE_EVIDENCE:
    case REASON_VOID_EVIDENCE:
        return DISCLOSE_UNVERIFIED;
    case REASON_CHECK_ERROR:
        return cause == CAUSE_SANDBOX || cause == CAUSE_SETUP ? DISCLOSE_UNVERIFIED
                                                              : DISCLOSE_UNMET;
    case REASON_CHECK_FAILED:
    case REASON_FLAKY:
        return DISCLOSE_UNMET;
    default:
        return DISCLOSE_NOTHING;
    }
}

EntryType decision_entry_type(const Decision *decision) {
    static const EntryType TYPES[] = {[VERDICT_DENIED] = ENTRY_DENIAL,
                                      [VERDICT_OVERRIDDEN] = ENTRY_OVERRIDDEN,
                                      [VERDICT_GRANTED] = ENTRY_WARRANT};
    return TYPES[decision->verdict];
}

static json_t *reason_json(const Reason *reason) {
    SCOPED_POOL(local);
    json_t *value =
        json_build("{ss ss* ss* ss*}", "code", REASON_NAMES[reason->code], "gate",
                   reason->gate ? reason->gate->name : NULL, "check",
                   reason->check ? reason->check->label.id : NULL, "incident", reason->incident);
    if (reason->promises.count > 0)
        json_put(value, "promises", json_strings(&reason->promises));
    if (reason->finding) {
        json_put(value, "entry", json_count(reason->finding->seq));
        json_put(value, "evidence", json_string(reason->finding->evidence.text));
    }
    if (reason->finding && reason->finding->cause != CAUSE_NONE)
        json_put(value, "cause", cause_json(reason->finding->cause));
    if (reason->revocation)
        json_put(value, "entry", json_count(reason->revocation->stamp.seq));
    if (reason->violation)
        json_put(value, "entry", json_count(reason->violation->stamp.seq));
    if (reason->controls || reason->mutation)
        json_put(value, "entry",
                 json_count(reason->controls ? reason->controls->stamp.seq
                                             : reason->mutation->stamp.seq));
    if (reason->attempts + reason->attempts_in_all > 0) {
        json_put(value, "attempts", json_count(reason->attempts));
        json_put(value, "attempts_in_all", json_count(reason->attempts_in_all));
    }
    if (reason->required > 0) {
        json_put(value, "approvals", json_count(reason->approvals));
        json_put(value, "required", json_count(reason->required));
    }
    if (reason->count > 0) {
        Strings paths = {0};
        EACH (path, reason->paths)
            VEC_PUSH(local, &paths, text_percent_encode(local, *path));
        json_put(value, "paths", json_strings(&paths));
        json_put(value, "count", json_count(reason->count));
    }
    return value;
}

static json_t *reasons_json(const Reasons *reasons) {
    json_t *list = json_build("[]");
    EACH (reason, *reasons)
        json_push(list, reason_json(reason));
    return list;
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

static json_t *stakes_put(json_t *data, const Decision *decision) {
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
    json_put(data, "bond",
             decision->holds_bond ? bond_terms_json(&decision->demands.bond) : json_null());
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
        "{ss ss ss so ss so so so ss? so so so ss ss* ss* ss* so* so*}", "action", gate->name,
        "snapshot", decision->snapshot.text, "baseline", decision->baseline.text, "delivers",
        json_strings(&decision->request.delivers), "claim", claim, "grounds", grounds, "rule",
        policy_gate_json(gate), "backing", backing_json(decision->backing), "qualifier",
        decision->grounds.count > 0 ? STRENGTH_NAMES[decision->qualifier] : NULL, "rebuttals",
        reasons_json(&decision->rebuttals), "reasons", reasons_json(&decision->reasons), "override",
        decision->override ? json_count(decision->override->stamp.seq) : json_null(), "gatekeeper",
        "warrant " WARRANT_VERSION, "commit", decision->request.commit, "into",
        decision->request.into, "change", decision->request.change, "controls",
        decision->controls ? json_count(decision->controls->stamp.seq) : NULL, "mutation",
        decision->mutation ? json_count(decision->mutation->stamp.seq) : NULL);
    if (decision->request.edition > EDITION_1)
        json_put(data, "edition", json_count(decision->request.edition));
    if (decision->request.lag > 0)
        json_put(data, "lag", json_count((uint64_t)decision->request.lag));
    if (decision->request.landing.checkout.folder)
        json_put(data, "landing", landing_json(&decision->request.landing));
    return stakes_put(pinning_put_all(data, decision), decision);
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
