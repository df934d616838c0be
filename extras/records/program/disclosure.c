#include "extras/records/program/disclosure.h"

#include "base/ijson.h"
#include "gatekeeper/decision.h"
#include "ledger/base64.h"

/* A recorded decision on its way to becoming a PublicDecision. */
typedef struct {
    Pool *pool;
    const Store *store;
    json_t *baseline;
    Map visible; /* the baseline's summaries of checks, by ID */
    PublicDecision *disclosure;
} Redaction;

static bool malformed(Error *error) {
    return FAIL(error, "its data is malformed");
}

static bool read_baseline(Redaction *redaction, const json_t *data, Error *error) {
    Digest digest;
    if (!json_get_digest(data, "baseline", &digest))
        return malformed(error);
    if (!store_get_json(redaction->pool, redaction->store, &digest, &redaction->baseline, error))
        return false;
    const json_t *checks = json_object_get(redaction->baseline, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        json_t *check = json_array_get(checks, i);
        if (same(ijson_member(check, "visibility"), visibility_name(false)))
            map_put(redaction->pool, &redaction->visible, ijson_member(check, "id"), check);
    }
    if (!json_get_digest(redaction->baseline, "intent", &redaction->disclosure->intent))
        return malformed(error);
    return true;
}

/* NULL unless the ground or reason is about a check that is known to be visible. */
static const json_t *visible_check(const Redaction *redaction, const json_t *item) {
    return map_get(&redaction->visible, ijson_member(item, "check"));
}

/* The signed decision names the envelope by its digest, which vouches for what is in it. */
static bool read_evidence(const Store *store, const Digest *digest, OpenRun *run, Error *error) {
    SCOPED_POOL(local);
    json_t *envelope = NULL;
    json_t *statement = NULL;
    Buf payload;
    if (!store_get_json(local, store, digest, &envelope, error))
        return false;
    if (!base64_decode(local, ijson_member(envelope, "payload"), &payload))
        return malformed(error);
    if (!json_read_canonical(local, payload.data, payload.size, &statement, error))
        return malformed(error);
    const json_t *details = json_object_get(json_object_get(statement, "predicate"), "warrant");
    const int result = term_find(RESULT_NAMES, ijson_member(details, "result"));
    const int isolation = term_find(ISOLATION_NAMES, ijson_member(details, "isolation"));
    const int cause = term_find(CAUSE_NAMES, ijson_member(details, "cause"));
    if (result < 0 || isolation < 0)
        return malformed(error);
    if (!json_get_digest(details, "output", &run->output))
        return malformed(error);
    run->result = (Result)result;
    run->isolation = (Isolation)isolation;
    run->cause = cause > CAUSE_NONE ? CAUSE_NAMES[cause] : NULL;
    return true;
}

/* Keeps a visible check's run, and only counts a hidden one's. */
static bool add_run(Redaction *redaction, const json_t *item, size_t *hidden, Error *error) {
    const json_t *check = visible_check(redaction, item);
    OpenRun run = {0};
    Digest evidence;
    if (!check) {
        ++*hidden;
        return true;
    }
    if (!json_get_text(check, "id", &run.id))
        return malformed(error);
    if (!json_get_strings(redaction->pool, check, "covers", &run.covers))
        return malformed(error);
    if (!json_get_digest(check, "digest", &run.definition))
        return malformed(error);
    if (!json_get_digest(item, "evidence", &evidence))
        return malformed(error);
    if (!read_evidence(redaction->store, &evidence, &run, error))
        return false;
    VEC_PUSH(redaction->pool, &redaction->disclosure->runs, run);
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
    if (term_find(UNMET, code) >= 0)
        return DISCLOSE_UNMET;
    return DISCLOSE_NOTHING;
}

static bool is_failure(const json_t *reason) {
    return disclosure_of(reason) == DISCLOSE_UNMET ||
           same(ijson_member(reason, "code"), "check_error");
}

static bool add_runs(Redaction *redaction, const json_t *grounds, const json_t *reasons,
                     Error *error) {
    PublicDecision *disclosure = redaction->disclosure;
    for (size_t i = 0; i < json_array_size(grounds); i++)
        if (!add_run(redaction, json_array_get(grounds, i), &disclosure->hidden_passed, error))
            return false;
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *reason = json_array_get(reasons, i);
        if (!is_failure(reason))
            continue;
        if (!add_run(redaction, reason, &disclosure->hidden_failed, error))
            return false;
    }
    return true;
}

static bool is_open(const Redaction *redaction, const json_t *reason) {
    if (json_object_get(reason, "check"))
        return visible_check(redaction, reason) != NULL;
    return disclosure_of(reason) == DISCLOSE_ALL;
}

static Strings promises_of(Pool *pool, const json_t *parent) {
    Strings promises = {0};
    if (!json_get_strings(pool, parent, "promises", &promises))
        return (Strings){0};
    return promises;
}

static OpenReasons open_reasons(const Redaction *redaction, const json_t *reasons) {
    OpenReasons open = {0};
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *reason = json_array_get(reasons, i);
        if (is_open(redaction, reason))
            VEC_PUSH(
                redaction->pool, &open,
                (OpenReason){.code = ijson_member(reason, "code"),
                             .gate = json_string_value(json_object_get(reason, "gate")),
                             .check = json_string_value(json_object_get(reason, "check")),
                             .incident = json_string_value(json_object_get(reason, "incident")),
                             .promises = promises_of(redaction->pool, reason)});
    }
    return open;
}

/* The promises come in the intent's order, which tells nothing of how checks group them. */
static Strings in_order(const Redaction *redaction, const Map *chosen) {
    const Strings all = promises_of(redaction->pool, redaction->baseline);
    Strings promises = {0};
    EACH (promise, all)
        if (map_get(chosen, *promise))
            VEC_PUSH(redaction->pool, &promises, *promise);
    return promises;
}

/* The reasons that are withheld become the three that a builder gets in their place. */
static void add_withheld(const Redaction *redaction, const json_t *reasons) {
    SCOPED_POOL(local);
    OpenReasons *open = &redaction->disclosure->reasons;
    Map unmet = {0};
    bool is_unverified = false;
    bool needs_principal = false;
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *reason = json_array_get(reasons, i);
        const Strings promises = promises_of(local, reason);
        if (is_open(redaction, reason))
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
        VEC_PUSH(redaction->pool, open,
                 (OpenReason){.code = "promises_unmet", .promises = in_order(redaction, &unmet)});
    if (is_unverified)
        VEC_PUSH(redaction->pool, open, (OpenReason){.code = "no_evidence"});
    if (needs_principal)
        VEC_PUSH(redaction->pool, open, (OpenReason){.code = "ask_principal"});
}

bool disclosure_read(Pool *pool, const Store *store, const Entry *entry, PublicDecision *disclosure,
                     Error *error) {
    const json_t *data = entry->data;
    const json_t *rule = json_object_get(data, "rule");
    const json_t *grounds = json_object_get(data, "grounds");
    const json_t *reasons = json_object_get(data, "reasons");
    Redaction redaction = {.pool = pool, .store = store, .disclosure = disclosure};
    *disclosure = (PublicDecision){.commit = json_string_value(json_object_get(data, "commit")),
                                   .is_approved = json_is_object(json_object_get(data, "backing"))};
    if (!json_get_text(data, "action", &disclosure->action))
        return malformed(error);
    if (!is_identifier(disclosure->action))
        return malformed(error);
    if (!json_get_digest(data, "snapshot", &disclosure->snapshot))
        return malformed(error);
    if (!json_get_strings(pool, data, "delivers", &disclosure->delivers))
        return malformed(error);
    if (!json_get_text(rule, "min_strength", &disclosure->min_strength))
        return malformed(error);
    if (!json_get_text(rule, "min_isolation", &disclosure->min_isolation))
        return malformed(error);
    if (!json_get_strings(pool, rule, "after", &disclosure->after))
        return malformed(error);
    if (!json_is_array(grounds))
        return malformed(error);
    if (!json_is_array(reasons))
        return malformed(error);
    if (!read_baseline(&redaction, data, error))
        return false;
    if (!add_runs(&redaction, grounds, reasons, error))
        return false;
    disclosure->reasons = open_reasons(&redaction, reasons);
    disclosure->rebuttals = open_reasons(&redaction, json_object_get(data, "rebuttals"));
    add_withheld(&redaction, reasons);
    return true;
}
