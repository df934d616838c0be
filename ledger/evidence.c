#include "ledger/evidence.h"

#include "base/clock.h"
#include "ledger/envelope.h"
#include "ledger/pins.h"

#include <inttypes.h>

static const char PREDICATE_TYPE[] = "https://in-toto.io/attestation/test-result/v0.1";

static json_t *number_or_null(bool is_known, uint64_t number) {
    return is_known ? json_count(number) : json_null();
}

static const char *enforcer_name(const Evidence *evidence) {
    if (evidence->had_cgroup)
        return "cgroup";
    return evidence->limits.processes > 0 ? "rlimits" : "watchdog";
}

static json_t *limits_json(const Evidence *evidence) {
    const Limits *limits = &evidence->limits;
    return json_build(
        "{so so so so so ss}", "timeout", json_count(limits->timeout), "output",
        json_count(limits->output), "memory", number_or_null(limits->memory > 0, limits->memory),
        "processes", number_or_null(limits->processes > 0, limits->processes), "disk",
        number_or_null(limits->disk > 0, limits->disk), "enforced_by", enforcer_name(evidence));
}

json_t *trials_json(const Trials *trials) {
    json_t *list = json_build("[]");
    EACH (trial, *trials)
        json_push(list, json_build("{so ss}", "seed", json_count(trial->seed), "result",
                                   RESULT_NAMES[trial->result]));
    return list;
}

json_t *evidence_json(const Evidence *evidence) {
    SCOPED_POOL(local);
    const CheckLabel *check = evidence->check;
    json_t *label = json_build("{ss ss ss so ss so}", "id", check->id, "digest", check->digest.text,
                               "visibility", visibility_name(check->hidden), "covers",
                               json_strings(&check->covers), "strength",
                               STRENGTH_NAMES[check->strength], "tags", json_strings(&check->tags));
    json_t *details = json_build(
        "{si ss so ss so so so ss sb so ss so ss so ss*}", "version", 1, "examiner",
        "warrant " WARRANT_VERSION, "check", label, "result", RESULT_NAMES[evidence->result],
        "cause", cause_json(evidence->cause), "exit_status",
        number_or_null(evidence->exit_status >= 0, (uint64_t)evidence->exit_status), "signal",
        number_or_null(evidence->signal > 0, (uint64_t)evidence->signal), "isolation",
        ISOLATION_NAMES[evidence->isolation], "network",
        check->network || evidence->isolation == ISOLATION_NONE, "limits", limits_json(evidence),
        "started", clock_format(local, evidence->started), "milliseconds",
        json_count(evidence->milliseconds), "output", evidence->output.text, "trials",
        trials_json(&evidence->trials), "tag", evidence->tag);

    if (evidence->edition > EXAMINER_FIRST_EDITION)
        json_put(details, "edition", json_count(evidence->edition));
    if (evidence->pinned)
        json_put(details, "pinned", pinned_run_json(evidence->pinned));
    return details;
}

Finding evidence_finding(const Evidence *evidence) {
    return (Finding){.check = evidence->check->id,
                     .check_digest = evidence->check->digest,
                     .result = evidence->result,
                     .cause = evidence->cause,
                     .isolation = evidence->isolation,
                     .pinned = evidence->pinned};
}

json_t *evidence_statement(const Evidence *evidence, const Digest *snapshot) {
    const CheckLabel *check = evidence->check;
    const bool passed = evidence->result == RESULT_PASS;
    json_t *predicate = json_build(
        "{ss s[o] s[s] so}", "result", passed ? "PASSED" : "FAILED", "configuration",
        resource_json("name", check->id, &check->digest), passed ? "passedTests" : "failedTests",
        check->id, "warrant", evidence_json(evidence));
    return statement_json(snapshot, evidence->commit, PREDICATE_TYPE, predicate);
}

Buf evidence_seal(Pool *pool, const Evidence *evidence, const Digest *snapshot, const Key *key) {
    return envelope_seal(pool, ENVELOPE_IN_TOTO, evidence_statement(evidence, snapshot), key);
}

static bool says(const json_t *object, const char *key, const char *expected) {
    const char *text = NULL;
    if (!json_get_text(object, key, &text))
        return false;
    return same(text, expected);
}

static uint64_t count_or(const json_t *object, const char *key, uint64_t otherwise) {
    uint64_t count = 0;
    return json_get_count(object, key, &count) ? count : otherwise;
}

static int term_at(const json_t *object, const char *key, const char *const *names) {
    return term_find(names, json_string_value(json_object_get(object, key)));
}

static bool read_outcome(const json_t *details, Evidence *evidence) {
    const int result = term_at(details, "result", RESULT_NAMES);
    const int cause = result == RESULT_ERROR ? term_at(details, "cause", CAUSE_NAMES) : CAUSE_NONE;
    const int isolation = term_at(details, "isolation", ISOLATION_NAMES);
    const json_t *limits = json_object_get(details, "limits");
    const uint64_t status = count_or(details, "exit_status", UINT64_MAX);
    const char *started = NULL;

    if (result < 0 || cause < 0 || isolation < 0)
        return false;
    *evidence = (Evidence){.result = (Result)result,
                           .cause = (Cause)cause,
                           .isolation = (Isolation)isolation,
                           .exit_status = status > UINT8_MAX ? -1 : (int)status,
                           .signal = (uint8_t)count_or(details, "signal", 0),
                           .limits = {.timeout = count_or(limits, "timeout", 0),
                                      .memory = count_or(limits, "memory", 0),
                                      .processes = count_or(limits, "processes", 0),
                                      .disk = count_or(limits, "disk", 0),
                                      .output = count_or(limits, "output", 0)},
                           .had_cgroup = says(limits, "enforced_by", "cgroup")};
    if (!json_get_text(details, "started", &started))
        return false;
    return clock_parse(started, &evidence->started);
}

bool evidence_read(Pool *pool, const json_t *details, Evidence *evidence) {
    const json_t *trials = json_object_get(details, "trials");
    if (!read_outcome(details, evidence))
        return false;
    evidence->edition = EXAMINER_FIRST_EDITION;
    if (json_object_get(details, "edition") &&
        !json_get_count(details, "edition", &evidence->edition))
        return false;
    const char *tag = json_string_value(json_object_get(details, "tag"));
    evidence->tag = tag ? pool_printf(pool, "%s", tag) : NULL;
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        const int result = term_at(trial, "result", RESULT_NAMES);
        uint64_t seed = 0;
        if (result < 0)
            return false;
        if (!json_get_count(trial, "seed", &seed))
            return false;
        VEC_PUSH(pool, &evidence->trials, (Trial){seed, (Result)result});
    }
    if (!json_get_digest(details, "output", &evidence->output))
        return false;
    if (!json_get_count(details, "milliseconds", &evidence->milliseconds))
        return false;
    return pinned_run_read(pool, json_object_get(details, "pinned"), &evidence->pinned);
}

static bool says_pinned(const json_t *details, const PinnedRun *pinned) {
    SCOPED_POOL(local);
    const json_t *said = json_object_get(details, "pinned");
    if (!pinned)
        return !said;
    return json_equal(said, json_own(local, pinned_run_json(pinned)));
}

/* Whether the details of a statement agree with the entry's finding. */
static bool says_finding(const json_t *details, const json_t *check, const Finding *finding) {
    const bool is_same_check =
        says(check, "id", finding->check) && says(check, "digest", finding->check_digest.text);
    const bool is_same_result = says(details, "result", RESULT_NAMES[finding->result]) &&
                                says(details, "isolation", ISOLATION_NAMES[finding->isolation]);
    const bool is_same_cause =
        finding->cause == CAUSE_NONE || says(details, "cause", CAUSE_NAMES[finding->cause]);
    return is_same_check && is_same_result && is_same_cause &&
           says_pinned(details, finding->pinned);
}

/* False unless the statement has the form of evidence. */
static bool unpack_statement(json_t *statement, const char **subject, json_t **details,
                             json_t **check) {
    if (json_unpack(statement, "{s[{s{ss}}] s{so}}", "subject", "digest", "sha256", subject,
                    "predicate", "warrant", details) != 0)
        return false;
    if (json_unpack(*details, "{so}", "check", check) != 0)
        return false;
    return says(statement, "_type", STATEMENT_TYPE) &&
           says(statement, "predicateType", PREDICATE_TYPE);
}

static bool check_statement(Pool *pool, json_t *statement, const Finding *finding,
                            const Digest *snapshot, Evidence *evidence, Error *error) {
    const char *subject = NULL;
    json_t *details = NULL;
    json_t *check = NULL;

    if (!unpack_statement(statement, &subject, &details, &check))
        return FAIL(error, "it is not a statement of evidence");
    if (!evidence_read(pool, details, evidence))
        return FAIL(error, "it is not a statement of evidence");

    /* A good signature is not enough: it might be on evidence for another snapshot or check. */
    if (!same(subject, digest_hex(snapshot)) || !says_finding(details, check, finding))
        return FAIL(error, "it does not say what the entry says");
    return true;
}

static bool check_envelope(Pool *pool, const Ledger *ledger, const Buf *envelope,
                           const Finding *finding, const Digest *snapshot, Evidence *evidence,
                           Error *error) {
    SCOPED_POOL(local);
    const Signers examiners = {
        .registry = &ledger->registry, .roles = ROLE_EXAMINER, .seq = finding->seq};
    json_t *statement = NULL;
    Digest signer;

    if (!envelope_open(local, envelope, ENVELOPE_IN_TOTO, examiners, &statement, &signer, error))
        return false;

    /* When a key is compromised, passes are voided by the key of their entry. So that must be the
     * key that signed the evidence. */
    if (!digest_equal(&signer, &finding->key))
        return FAIL(error, "another examiner has signed it than the entry");
    return check_statement(pool, statement, finding, snapshot, evidence, error);
}

static bool check_stored(Pool *pool, const Ledger *ledger, const Finding *finding,
                         const Digest *snapshot, Evidence *evidence, Error *error) {
    SCOPED_POOL(local);
    Buf envelope;

    if (!store_get(local, &ledger->store, &finding->evidence, &envelope, error))
        return false;
    if (!check_envelope(pool, ledger, &envelope, finding, snapshot, evidence, error)) {
        error->damage = true;
        return false;
    }
    return true;
}

/* Names the finding in the error, and says how to recover. Always false. */
static bool fail_at_finding(const Finding *finding, Error *error) {
    error_add_context(error, "entry %" PRIu64 ": the evidence for %s", finding->seq,
                      finding->check);
    if (result_stands(finding->result, finding->cause))
        return FAIL_ADVISING(error,
                             "Restore it from a backup. Failing that, a principal can set this "
                             "failure aside: warrant reopen %s --reason TEXT",
                             finding->check);
    return FAIL_ADVISING(error, "Restore it from a backup. Failing that, `warrant verify` makes "
                                "new evidence for the gates to use.");
}

bool evidence_load(Pool *pool, const Ledger *ledger, const Finding *finding, const Digest *snapshot,
                   Evidence *evidence, Error *error) {
    if (!check_stored(pool, ledger, finding, snapshot, evidence, error))
        return fail_at_finding(finding, error);
    return true;
}

bool evidence_check_envelope(const Ledger *ledger, const Finding *finding, const Digest *snapshot,
                             Digest *output, Error *error) {
    SCOPED_POOL(local);
    Evidence evidence;
    if (!evidence_load(local, ledger, finding, snapshot, &evidence, error))
        return false;
    *output = evidence.output;
    return true;
}

bool evidence_check_with_output(const Ledger *ledger, const Finding *finding,
                                const Digest *snapshot, Digest *output, Error *error) {
    if (!evidence_check_envelope(ledger, finding, snapshot, output, error))
        return false;
    if (!store_check(&ledger->store, output, error))
        return fail_at_finding(finding, error);
    return true;
}

bool evidence_check_all(const Ledger *ledger, const Verification *verification, Error *error) {
    Digest checked = {""};
    EACH (finding, verification->findings) {
        Digest output;
        if (!evidence_check_envelope(ledger, finding, &verification->snapshot, &output, error))
            return false;

        /* Most passes print the same, usually nothing, so a repeated output is not read again. */
        if (digest_equal(&output, &checked))
            continue;
        if (!store_check(&ledger->store, &output, error))
            return fail_at_finding(finding, error);
        checked = output;
    }
    return true;
}
