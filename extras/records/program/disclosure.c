#include "extras/records/program/disclosure.h"

#include "base/ijson.h"
#include "gatekeeper/decision.h"
#include "ledger/base64.h"

typedef struct {
    Pool *pool;
    const Store *store;
    json_t *baseline;
    Map visible; /* the baseline's summaries of checks, by ID */
    PublicDecision *disclosure;
} Sifting;

static bool malformed(Error *error) {
    return FAIL(error, "its data is malformed");
}

static bool read_baseline(Sifting *sifting, const json_t *data, Error *error) {
    Digest digest;
    if (!json_get_digest(data, "baseline", &digest))
        return malformed(error);
    if (!store_get_json(sifting->pool, sifting->store, &digest, &sifting->baseline, error))
        return false;
    const json_t *checks = json_object_get(sifting->baseline, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        json_t *check = json_array_get(checks, i);
        if (same(ijson_member(check, "visibility"), visibility_name(false)))
            map_put(sifting->pool, &sifting->visible, ijson_member(check, "id"), check);
    }
    return json_get_digest(sifting->baseline, "intent", &sifting->disclosure->intent) ||
           malformed(error);
}

/* NULL unless the ground or reason is about a check that is known to be visible. */
static const json_t *visible_check(const Sifting *sifting, const json_t *item) {
    return map_get(&sifting->visible, ijson_member(item, "check"));
}

/* The signed decision names the envelope by its digest, which vouches for what is in it. */
static bool read_evidence(const Store *store, const Digest *digest, OpenRun *run, Error *error) {
    SCOPED_POOL(local);
    json_t *envelope = NULL;
    json_t *statement = NULL;
    Buf payload;
    if (!store_get_json(local, store, digest, &envelope, error))
        return false;
    if (!base64_decode(local, ijson_member(envelope, "payload"), &payload) ||
        !json_read_canonical(local, payload.data, payload.size, &statement, error))
        return malformed(error);
    const json_t *details = json_object_get(json_object_get(statement, "predicate"), "warrant");
    const int result = term_find(RESULT_NAMES, ijson_member(details, "result"));
    const int isolation = term_find(ISOLATION_NAMES, ijson_member(details, "isolation"));
    const int cause = term_find(CAUSE_NAMES, ijson_member(details, "cause"));
    if (result < 0 || isolation < 0 || !json_get_digest(details, "output", &run->output))
        return malformed(error);
    run->result = (Result)result;
    run->isolation = (Isolation)isolation;
    run->cause = cause > CAUSE_NONE ? CAUSE_NAMES[cause] : NULL;
    return true;
}

/* Keeps a visible check's run, and only counts a hidden one's. */
static bool add_run(Sifting *sifting, const json_t *item, size_t *hidden, Error *error) {
    const json_t *check = visible_check(sifting, item);
    OpenRun run = {0};
    Digest evidence;
    if (!check) {
        ++*hidden;
        return true;
    }
    if (!json_get_text(check, "id", &run.id) ||
        !json_get_strings(sifting->pool, check, "covers", &run.covers) ||
        !json_get_digest(check, "digest", &run.definition) ||
        !json_get_digest(item, "evidence", &evidence))
        return malformed(error);
    if (!read_evidence(sifting->store, &evidence, &run, error))
        return false;
    VEC_PUSH(sifting->pool, &sifting->disclosure->runs, run);
    return true;
}

/* Every byte that is disclosed goes into a record's ID. So these lists are the export's own, and
 * stay as they are if a later release tells builders more. */
static Disclosure disclosure_of(const json_t *reason) {
    static const char *const OPEN[] = {"not_approved",      "baseline_changed",
                                       "no_checks",         "incident_open",
                                       "prior_gate",        "too_few_approvals",
                                       "revoked",           "too_many_attempts",
                                       "violation",         "contract_unchecked",
                                       "run_unfinished",    "no_controls",
                                       "no_mutation_score", "no_signoff",
                                       "out_of_credit",     "attempts",
                                       "contract_warning",  "pending",
                                       "left_out",          NULL};
    static const char *const UNVERIFIED[] = {"no_evidence", "stale_evidence", "void_evidence",
                                             NULL};
    static const char *const UNMET[] = {"check_error", "check_failed", "flaky", NULL};
    const char *code = ijson_member(reason, "code");
    const char *cause = ijson_member(reason, "cause");
    const bool never_started =
        same(cause, CAUSE_NAMES[CAUSE_SANDBOX]) || same(cause, CAUSE_NAMES[CAUSE_SETUP]);
    if (term_find(OPEN, code) >= 0)
        return DISCLOSE_ALL;
    if (term_find(UNVERIFIED, code) >= 0 || (same(code, "check_error") && never_started))
        return DISCLOSE_UNVERIFIED;
    return term_find(UNMET, code) >= 0 ? DISCLOSE_UNMET : DISCLOSE_NOTHING;
}

static bool is_failure(const json_t *reason) {
    return disclosure_of(reason) == DISCLOSE_UNMET ||
           same(ijson_member(reason, "code"), "check_error");
}

static bool add_runs(Sifting *sifting, const json_t *grounds, const json_t *reasons, Error *error) {
    PublicDecision *disclosure = sifting->disclosure;
    for (size_t i = 0; i < json_array_size(grounds); i++)
        if (!add_run(sifting, json_array_get(grounds, i), &disclosure->hidden_passed, error))
            return false;
    for (size_t i = 0; i < json_array_size(reasons); i++)
        if (is_failure(json_array_get(reasons, i)) &&
            !add_run(sifting, json_array_get(reasons, i), &disclosure->hidden_failed, error))
            return false;
    return true;
}

static bool is_open(const Sifting *sifting, const json_t *reason) {
    if (json_object_get(reason, "check"))
        return visible_check(sifting, reason) != NULL;
    return disclosure_of(reason) == DISCLOSE_ALL;
}

static Strings promises_of(Pool *pool, const json_t *parent) {
    Strings promises = {0};
    return json_get_strings(pool, parent, "promises", &promises) ? promises : (Strings){0};
}

static OpenReasons open_reasons(const Sifting *sifting, const json_t *reasons) {
    OpenReasons open = {0};
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *reason = json_array_get(reasons, i);
        if (is_open(sifting, reason))
            VEC_PUSH(sifting->pool, &open,
                     (OpenReason){ijson_member(reason, "code"),
                                  json_string_value(json_object_get(reason, "gate")),
                                  json_string_value(json_object_get(reason, "check")),
                                  json_string_value(json_object_get(reason, "incident")),
                                  promises_of(sifting->pool, reason)});
    }
    return open;
}

/* The promises come in the intent's order, which tells nothing of how checks group them. */
static Strings in_order(const Sifting *sifting, const Map *chosen) {
    const Strings all = promises_of(sifting->pool, sifting->baseline);
    Strings promises = {0};
    EACH (promise, all)
        if (map_get(chosen, *promise))
            VEC_PUSH(sifting->pool, &promises, *promise);
    return promises;
}

/* The reasons that are withheld become the three that a builder gets in their place. */
static void add_withheld(const Sifting *sifting, const json_t *reasons) {
    SCOPED_POOL(local);
    OpenReasons *open = &sifting->disclosure->reasons;
    Map unmet = {0};
    bool is_unverified = false;
    bool needs_principal = false;
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *reason = json_array_get(reasons, i);
        const Strings promises = promises_of(local, reason);
        if (is_open(sifting, reason))
            continue;
        if (disclosure_of(reason) == DISCLOSE_UNVERIFIED)
            is_unverified = true;
        else if (!is_failure(reason))
            needs_principal = true;
        else
            EACH (promise, promises)
                map_add(local, &unmet, *promise);
    }
    if (unmet.count > 0)
        VEC_PUSH(sifting->pool, open,
                 (OpenReason){.code = "promises_unmet", .promises = in_order(sifting, &unmet)});
    if (is_unverified)
        VEC_PUSH(sifting->pool, open, (OpenReason){.code = "no_evidence"});
    if (needs_principal)
        VEC_PUSH(sifting->pool, open, (OpenReason){.code = "ask_principal"});
}

bool disclosure_read(Pool *pool, const Store *store, const Entry *entry, PublicDecision *disclosure,
                     Error *error) {
    const json_t *data = entry->data;
    const json_t *rule = json_object_get(data, "rule");
    const json_t *grounds = json_object_get(data, "grounds");
    const json_t *reasons = json_object_get(data, "reasons");
    Sifting sifting = {.pool = pool, .store = store, .disclosure = disclosure};
    *disclosure = (PublicDecision){.commit = json_string_value(json_object_get(data, "commit")),
                                   .is_approved = json_is_object(json_object_get(data, "backing"))};
    if (!json_get_text(data, "action", &disclosure->action) || !is_identifier(disclosure->action) ||
        !json_get_digest(data, "snapshot", &disclosure->snapshot) ||
        !json_get_strings(pool, data, "delivers", &disclosure->delivers) ||
        !json_get_text(rule, "min_strength", &disclosure->min_strength) ||
        !json_get_text(rule, "min_isolation", &disclosure->min_isolation) ||
        !json_get_strings(pool, rule, "after", &disclosure->after) || !json_is_array(grounds) ||
        !json_is_array(reasons))
        return malformed(error);
    if (!read_baseline(&sifting, data, error) || !add_runs(&sifting, grounds, reasons, error))
        return false;
    disclosure->reasons = open_reasons(&sifting, reasons);
    disclosure->rebuttals = open_reasons(&sifting, json_object_get(data, "rebuttals"));
    add_withheld(&sifting, reasons);
    return true;
}
