/* Rule: each check that a gate binds must have passed on this very snapshot, with no failure
 * standing. The check must be as strong, and its pass as isolated and as recent, as the gate
 * demands.
 *
 * This is the evidence that a warrant rests on. Results are looked up by the digests of the
 * snapshot and of the check, so any edit to either needs a new run. check_standing.h sums them
 * up. */
#include "base/clock.h"
#include "gatekeeper/rule.h"

/* Seconds by which an examiner's clock may be ahead of the gatekeeper's. */
enum { CLOCK_SKEW = 300 };

const History *facts_history(const Facts *facts, const Digest *check) {
    return map_get(&facts->histories, check->text);
}

static History *history_of(Pool *pool, Facts *facts, const Digest *check) {
    return map_slot(pool, &facts->histories, check->text, sizeof(History));
}

static bool is_pinned_alike(const PinnedRun *one, const PinnedRun *other) {
    if (!one || !other)
        return one == other;
    return pinning_equal(&one->pinning, &other->pinning) &&
           one->has_failed_pinned == other->has_failed_pinned;
}

/* Whether a later finding makes an earlier one redundant. Dropping those keeps a history short
 * however often a check is run. */
static bool supersedes(const Finding *later, const Finding *earlier) {
    const bool is_alike = later->result == earlier->result && later->cause == earlier->cause &&
                          later->isolation == earlier->isolation;
    const bool has_same_keys =
        digest_equal(&later->key, &earlier->key) && digest_equal(&later->runner, &earlier->runner);
    /* A finding with a runner's key comes from a bundle, which can be collected long after it was
     * written. So it may be older than a finding that is earlier on the ledger. */
    const bool is_no_older = later->time >= earlier->time || later->runner.text[0] == '\0';
    return is_alike && has_same_keys && is_no_older &&
           is_pinned_alike(later->pinned, earlier->pinned);
}

static void add_finding(Pool *pool, Findings *findings, const Finding *finding) {
    /* The finding points into scratch memory, so copy what it points to. The check's ID is nearly
     * always that of the earlier findings, whose copy is then shared. */
    Finding kept = *finding;
    kept.pinned = pinned_run_copy(pool, finding->pinned);
    if (findings->count > 0 && same(findings->items[0].check, finding->check))
        kept.check = findings->items[0].check;
    else
        kept.check = pool_printf(pool, "%s", finding->check);

    size_t count = 0;
    EACH (earlier, *findings)
        if (!supersedes(finding, earlier))
            findings->items[count++] = *earlier;
    findings->count = count;
    VEC_PUSH(pool, findings, kept);
}

void facts_add_verification(Pool *pool, Facts *facts, const Verification *verification) {
    if (!digest_equal(&verification->snapshot, &facts->snapshot))
        return;
    EACH (finding, verification->findings)
        add_finding(pool, &history_of(pool, facts, &finding->check_digest)->findings, finding);
}

void facts_add_reopening(Pool *pool, Facts *facts, const Reopening *reopening) {
    if (digest_equal(&reopening->snapshot, &facts->snapshot))
        history_of(pool, facts, &reopening->check_digest)->reopening = *reopening;
}

/* Verifications are most of a ledger, so only their findings are kept, and not their JSON. */
static bool follow_verification(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_entry(event);
    Verification verification;
    if (!entry || !verification_read(event->scratch, entry, &verification))
        return false;
    facts_add_verification(pool, facts, &verification);
    /* A run whose hidden checks did not start costs no attempt, so it must not entitle the builder
     * to see the results of the promises that it claimed. */
    const HiddenOutcome hidden = event_scan(event)->hidden;
    if (hidden == HIDDEN_UNRUN || hidden == HIDDEN_BLOCKED)
        return true;
    const Strings delivers = line_scan_delivers(event->scratch, event_scan(event));
    EACH (promise, delivers)
        if (!strings_has(&facts->attempted_promises, *promise))
            VEC_PUSH(pool, &facts->attempted_promises, pool_printf(pool, "%s", *promise));
    return true;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    if (!event_is_about(event, &facts->snapshot))
        return true;
    if (event->type == ENTRY_VERIFY)
        return follow_verification(pool, facts, event);
    const Entry *entry = event_keep(pool, event);
    Reopening reopening;
    if (!entry || !reopening_read(entry, &reopening))
        return false;
    facts_add_reopening(pool, facts, &reopening);
    return true;
}

/* A compromised key's passes and reopenings are void. The failures that it has recorded stand. */
static void void_history(History *history, const Digest *key) {
    EACH (finding, history->findings) {
        const bool is_by_key =
            digest_equal(&finding->key, key) || digest_equal(&finding->runner, key);
        if (is_by_key && finding->result == RESULT_PASS)
            finding->is_void = true;
    }
    if (digest_equal(&history->reopening.stamp.key, key))
        history->reopening = (Reopening){0};
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    for (size_t i = 0; i < facts->histories.capacity; i++)
        if (facts->histories.slots[i].key)
            void_history(facts->histories.slots[i].value, key);
}

static const char *const STOPPED_BY[CAUSE_COUNT] = {
    [CAUSE_SETUP] = "was not run, since setup failed",
    [CAUSE_SERVICE] = "was not run, since a service of it never got ready",
    [CAUSE_SPLIT] = "used a file that split keeps in the other cell",
    [CAUSE_BUILD] = "brings tests with which the code does not build",
    [CAUSE_NONE] = "ended in an error",
    [CAUSE_SANDBOX] = "got no cell to run in; verify again",
    [CAUSE_START] = "could not be started",
    [CAUSE_TIMEOUT] = "was stopped by its timeout",
    [CAUSE_MEMORY] = "was stopped by its limit on memory",
    [CAUSE_PROCESSES] = "was stopped by its limit on processes",
    [CAUSE_DISK] = "was stopped by its limit on disk",
    [CAUSE_OUTPUT] = "was stopped by its limit on output",
    [CAUSE_LOST] = "was killed before it could report",
};

static const char *describe_pinned_failure(Pool *pool, const Check *check,
                                           const PinnedRun *pinned) {
    const char *cure =
        "Mend the code; or, if the tests must change, ask a principal to run `warrant pin`";
    if (check->label.hidden)
        return "failed with the pinned tests and harness in the place of this snapshot's";
    if (pinned->tests.count > 0)
        return pool_printf(pool, "no longer passes pinned tests: %s. %s",
                           name_sample_text(pool, &pinned->tests), cure);
    return pool_printf(pool, "fails with the pinned files put back: %s. %s",
                       name_sample_text(pool, &pinned->files), cure);
}

static const char *describe_failure(Pool *pool, const Check *check, const Finding *finding) {
    const PinnedRun *pinned = finding->pinned;
    if (pinned && pinned->has_failed_pinned)
        return describe_pinned_failure(pool, check, pinned);
    Buf text = buf_new(pool);
    buf_puts(&text, "failed");
    if (check->statement)
        buf_printf(&text, ": %s", text_flatten(pool, check->statement));
    if (pinned && pinned->tests.count > 0)
        buf_printf(&text, " (failing: %s)", name_sample_text(pool, &pinned->tests));
    return text.data;
}

static const char *describe_check_failed(Pool *pool, const Reason *reason) {
    return describe_failure(pool, reason->check, reason->finding);
}

const ReasonKind REASON_CHECK_FAILED = {
    .code = "check_failed", .disclosure = DISCLOSE_UNMET, .describe = describe_check_failed};

static const char *describe_check_error(Pool *pool, const Reason *reason) {
    (void)pool;
    return STOPPED_BY[reason->finding->cause];
}

static const ReasonKind REASON_CHECK_ERROR = {
    .code = "check_error", .disclosure = DISCLOSE_UNMET, .describe = describe_check_error};

/* The check itself never started, so a builder is not told that its promises are unmet. */
static const ReasonKind REASON_CHECK_NOT_STARTED = {
    .code = "check_error", .disclosure = DISCLOSE_UNVERIFIED, .describe = describe_check_error};

const ReasonKind REASON_NO_EVIDENCE = {.code = "no_evidence",
                                       .disclosure = DISCLOSE_UNVERIFIED,
                                       .words =
                                           "has no result for this snapshot; run `warrant verify`"};

static const ReasonKind REASON_OTHER_PINNING = {
    .code = "no_evidence",
    .disclosure = DISCLOSE_UNVERIFIED,
    .words = "has no result against the present reference and base; run `warrant verify`, "
             "with the same --merge-into if any"};

static const ReasonKind REASON_VOID_EVIDENCE = {
    .code = "void_evidence",
    .disclosure = DISCLOSE_UNVERIFIED,
    .words = "passed only by the word of a key that was compromised; run `warrant verify`"};

static const char *describe_stale_evidence(Pool *pool, const Reason *reason) {
    return pool_printf(
        pool, "passed at %s, and the gate %s demands a pass in the last %s; run `warrant verify`",
        clock_format(pool, reason->finding->time), reason->gate->name,
        clock_format_span(pool, reason->gate->max_age));
}

static const ReasonKind REASON_STALE_EVIDENCE = {.code = "stale_evidence",
                                                 .disclosure = DISCLOSE_UNVERIFIED,
                                                 .describe = describe_stale_evidence};

const ReasonKind REASON_FLAKY = {
    .code = "flaky",
    .disclosure = DISCLOSE_UNMET,
    .words = "is flaky: it has both failed and passed on this snapshot, and the failure stands "
             "until a principal runs `warrant reopen`"};

static const char *describe_weak_strength(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "is %s, and the gate %s demands %s",
                       STRENGTH_NAMES[reason->check->label.strength], reason->gate->name,
                       STRENGTH_NAMES[reason->gate->min_strength]);
}

static const ReasonKind REASON_WEAK_STRENGTH = {.code = "weak_strength",
                                                .describe = describe_weak_strength};

static const char *describe_weak_isolation(Pool *pool, const Reason *reason) {
    if (reason->finding->isolation == ISOLATION_NONE)
        return pool_printf(pool, "ran without a sandbox, which the gate %s does not accept",
                           reason->gate->name);
    return pool_printf(pool, "is shared, and the gate %s demands split", reason->gate->name);
}

static const ReasonKind REASON_WEAK_ISOLATION = {.code = "weak_isolation",
                                                 .describe = describe_weak_isolation};

static bool is_fresh(const Request *request, const Gate *gate, const Finding *pass) {
    const int64_t max_age = (int64_t)gate->max_age;
    if (max_age == 0)
        return true;

    /* If the gatekeeper's clock is behind the ledger's dates, the pass must be fresh by both. */
    const int64_t age_by_ledger = request->now - pass->recorded;
    if (request->lag > 0 && age_by_ledger > max_age)
        return false;

    /* A pass that is dated in the future would stay fresh for too long. */
    const int64_t age_by_clock = request->now - request->lag - pass->time;
    return age_by_clock >= -CLOCK_SKEW && age_by_clock <= max_age;
}

/* Nothing about a visible check is secret, so `min_isolation: split` applies only to hidden
 * ones. */
static Isolation least_isolation(const Gate *gate, const Check *check) {
    if (gate->min_isolation == ISOLATION_SPLIT && !check->label.hidden)
        return ISOLATION_SHARED;
    return gate->min_isolation;
}

/* Why a check's deciding finding does not satisfy the gate, or NULL if it does. */
static const ReasonKind *fault_of(const Request *request, const Gate *gate, const Check *check,
                                  const Finding *finding) {
    if (finding->result == RESULT_FAIL)
        return &REASON_CHECK_FAILED;
    if (finding->result != RESULT_PASS) {
        const bool never_started = finding->cause == CAUSE_SANDBOX || finding->cause == CAUSE_SETUP;
        return never_started ? &REASON_CHECK_NOT_STARTED : &REASON_CHECK_ERROR;
    }
    if (finding->isolation < least_isolation(gate, check))
        return &REASON_WEAK_ISOLATION;
    if (!is_fresh(request, gate, finding))
        return &REASON_STALE_EVIDENCE;
    return NULL;
}

static void judge_result(GateContext *context, const Gate *gate, const Check *check) {
    const Standing standing = standing_of(context->facts, check);
    Reason reason = {.gate = gate, .check = check, .finding = standing_finding(&standing)};

    /* The gate prefers the most isolated pass. If that is too old, the latest pass takes its place,
     * provided that it is isolated enough. */
    const bool is_best_stale =
        standing.state == CHECK_PASSED && !is_fresh(context->request, gate, standing.pass);
    if (is_best_stale && standing.latest_pass->isolation >= least_isolation(gate, check)) {
        reason.finding = standing.latest_pass;
        context->fallback_pass[check - context->baseline->checks.items] = standing.latest_pass;
    }

    if (standing.state == CHECK_FLAKY) {
        reason.kind = &REASON_FLAKY;
    } else if (reason.finding) {
        reason.kind = fault_of(context->request, gate, check, reason.finding);
    } else if (standing.voided) {
        reason.kind = &REASON_VOID_EVIDENCE;
        reason.finding = standing.voided;
    } else if (standing.has_other_pinning) {
        reason.kind = &REASON_OTHER_PINNING;
    } else {
        reason.kind = &REASON_NO_EVIDENCE;
    }
    if (reason.kind)
        gate_deny(context, reason);
}

static void judge(GateContext *context, const Gate *gate) {
    const Checks *checks = &context->baseline->checks;
    for (size_t i = 0; i < checks->count; i++) {
        const Check *check = &checks->items[i];
        if (!context->bound_by_gate[i])
            continue;
        judge_result(context, gate, check);
        if (check->label.strength < gate->min_strength)
            gate_deny(context,
                      (Reason){.kind = &REASON_WEAK_STRENGTH, .gate = gate, .check = check});
    }
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    EACH (ground, decision->grounds) {
        const Standing standing = standing_of(facts, ground->check);
        digests_add(pool, keys, &ground->pass->key);
        digests_add(pool, keys, &ground->pass->runner);
        if (standing.pass)
            digests_add(pool, keys, &standing.pass->key);
        if (standing.reopening)
            digests_add(pool, keys, &standing.reopening->stamp.key);
    }
}

const Rule RULE_EVIDENCE = {.since = EDITION_1,
                            .reads = TYPE(VERIFY) | TYPE(REOPEN),
                            .topic = TOPIC_SNAPSHOT,
                            .follow = follow,
                            .void_key = void_key,
                            .judges_prior_gates = true,
                            .judge = judge,
                            .relied_on = relied_on};
