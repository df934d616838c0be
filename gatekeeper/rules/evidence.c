#include "gatekeeper/rule.h"

/* Seconds by which an examiner's clock may be ahead of the gatekeeper's. */
enum { CLOCK_SKEW = 300 };

const History *facts_history(const Facts *facts, const Digest *check) {
    return map_get(&facts->histories, check->text);
}

static History *history_of(Pool *pool, Facts *facts, const Digest *check) {
    return facts_slot(pool, &facts->histories, check->text, sizeof(History));
}

static bool is_pinned_alike(const PinnedRun *one, const PinnedRun *other) {
    if (!one || !other)
        return one == other;
    return pinning_equal(&one->pinning, &other->pinning) &&
           one->has_failed_pinned == other->has_failed_pinned;
}

static bool supersedes(const Finding *later, const Finding *earlier) {
    const bool is_alike = later->result == earlier->result && later->cause == earlier->cause &&
                          later->isolation == earlier->isolation;
    const bool has_same_keys =
        digest_equal(&later->key, &earlier->key) && digest_equal(&later->runner, &earlier->runner);
    /* A bundle can be collected long after it was written. */
    const bool is_no_older = later->time >= earlier->time || later->runner.text[0] == '\0';
    return is_alike && has_same_keys && is_no_older &&
           is_pinned_alike(later->pinned, earlier->pinned);
}

void facts_add_verification(Pool *pool, Facts *facts, const Verification *verification) {
    if (!digest_equal(&verification->snapshot, &facts->snapshot))
        return;
    EACH (finding, verification->findings) {
        Findings *findings = &history_of(pool, facts, &finding->check_digest)->findings;
        Finding kept = *finding;
        kept.pinned = pinned_run_copy(pool, finding->pinned);
        size_t count = 0;
        if (findings->count > 0 && same(findings->items[0].check, finding->check))
            kept.check = findings->items[0].check;
        else
            kept.check = pool_printf(pool, "%s", finding->check);
        EACH (earlier, *findings)
            if (!supersedes(finding, earlier))
                findings->items[count++] = *earlier;
        findings->count = count;
        VEC_PUSH(pool, findings, kept);
    }
}

void facts_add_reopening(Pool *pool, Facts *facts, const Reopening *reopening) {
    if (digest_equal(&reopening->snapshot, &facts->snapshot))
        history_of(pool, facts, &reopening->check_digest)->reopening = *reopening;
}

/* Verifications are the bulk, so only their findings are kept, not their JSON. */
static bool follow_verification(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_entry(event);
    Verification verification;
    if (!entry || !verification_read(event->scratch, entry, &verification))
        return false;
    facts_add_verification(pool, facts, &verification);
    /* A run in which no hidden check has started costs no attempt, and so pays for nothing. */
    const HiddenOutcome hidden = event_scan(event)->hidden;
    if (hidden == HIDDEN_UNRUN || hidden == HIDDEN_BLOCKED)
        return true;
    const Strings delivers = line_scan_delivers(event->scratch, event_scan(event));
    EACH (promise, delivers)
        if (!strings_has(&facts->paid, *promise))
            VEC_PUSH(pool, &facts->paid, pool_printf(pool, "%s", *promise));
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

static void void_history(History *history, const Digest *key) {
    EACH (finding, history->findings) {
        const bool is_its = digest_equal(&finding->key, key) || digest_equal(&finding->runner, key);
        if (is_its && finding->result == RESULT_PASS)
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

static bool is_fresh(const Request *request, const Gate *gate, const Finding *pass) {
    const int64_t most = (int64_t)gate->max_age;
    const int64_t age_by_clock = request->now - request->lag - pass->time;
    const int64_t age_by_ledger = request->now - pass->recorded;
    if (most == 0)
        return true;
    if (request->lag > 0 && age_by_ledger > most)
        return false;
    return age_by_clock >= -CLOCK_SKEW && age_by_clock <= most;
}

/* Nothing about a visible check is secret, so "split" binds only hidden ones. */
static Isolation least_isolation(const Gate *gate, const Check *check) {
    if (gate->min_isolation == ISOLATION_SPLIT && !check->label.hidden)
        return ISOLATION_SHARED;
    return gate->min_isolation;
}

static void judge_result(GateContext *context, const Gate *gate, const Check *check) {
    const Standing standing = standing_of(context->facts, check);
    const Isolation least = least_isolation(gate, check);
    Reason reason = {.gate = gate, .check = check, .finding = standing_finding(&standing)};
    const bool is_best_stale =
        standing.state == CHECK_PASSED && !is_fresh(context->request, gate, standing.pass);
    if (is_best_stale && standing.latest_pass->isolation >= least) {
        reason.finding = standing.latest_pass;
        context->fresher[check - context->baseline->checks.items] = standing.latest_pass;
    }
    if (!reason.finding && standing.voided) {
        reason.code = REASON_VOID_EVIDENCE;
        reason.finding = standing.voided;
    } else if (!reason.finding) {
        reason.code = REASON_NO_EVIDENCE;
        reason.has_other_pinning = standing.has_other_pinning;
    } else if (standing.state == CHECK_FLAKY) {
        reason.code = REASON_FLAKY;
    } else if (reason.finding->result == RESULT_FAIL) {
        reason.code = REASON_CHECK_FAILED;
    } else if (reason.finding->result != RESULT_PASS) {
        reason.code = REASON_CHECK_ERROR;
    } else if (reason.finding->isolation < least) {
        reason.code = REASON_WEAK_ISOLATION;
    } else if (!is_fresh(context->request, gate, reason.finding)) {
        reason.code = REASON_STALE_EVIDENCE;
    } else {
        return;
    }
    gate_deny(context, reason);
}

static void judge(GateContext *context, const Gate *gate) {
    const Checks *checks = &context->baseline->checks;
    for (size_t i = 0; i < checks->count; i++) {
        const Check *check = &checks->items[i];
        if (!context->binds[i])
            continue;
        judge_result(context, gate, check);
        if (check->label.strength < gate->min_strength)
            gate_deny(context,
                      (Reason){.code = REASON_WEAK_STRENGTH, .gate = gate, .check = check});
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
