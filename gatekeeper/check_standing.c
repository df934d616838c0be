#include "gatekeeper/check_standing.h"

const char *const PROMISE_STATE_NAMES[] = {"unchecked", "kept", "broken", NULL};
const char *const APPROVAL_STATE_NAMES[] = {"none", "stale", "current", NULL};

/* The reference has nothing to put back, so a run from before it was pinned is as good. */
static bool is_own_reference(const Facts *facts) {
    const Pin *pin = pins_find(facts, facts->pinning.pin);
    return pin && digest_equal(&pin->snapshot, &facts->snapshot) &&
           digest_equal(&facts->pinning.base, &facts->snapshot);
}

static bool is_pinned_since(const Facts *facts, const Finding *finding) {
    EACH (pin, facts->pins.accepted)
        if (pin->stamp.seq > finding->seq && digest_equal(&pin->snapshot, &facts->snapshot))
            return true;
    return false;
}

/* A pass counts only for the tests that it was held to, and so does a failure that only those have
 * caused. Any other failure stands whatever is pinned. */
static bool holds_under(const Finding *finding, const Check *check, const Facts *facts) {
    const Pinning *pinning = &facts->pinning;
    const PinnedRun *pinned = finding->pinned;
    if (pinning->pin == 0 || !check_is_pinned(check))
        return true;
    /* Across the bridge, any failure may have come of the pinned helpers. */
    if (check->isolation == ISOLATION_SPLIT && is_pinned_since(facts, finding))
        return false;
    if (pinned && pinning_equal(&pinned->pinning, pinning))
        return true;
    if (!pinned && is_own_reference(facts))
        return true;
    return finding->result != RESULT_PASS && !(pinned && pinned->has_failed_pinned);
}

Standing standing_of(const Facts *facts, const Check *check) {
    const History *history = facts_history(facts, &check->label.digest);
    Standing standing = {.state = CHECK_UNRUN};
    if (!history)
        return standing;
    EACH (finding, history->findings) {
        if (!holds_under(finding, check, facts)) {
            standing.has_other_pinning = true;
        } else if (finding->is_void) {
            standing.voided = finding;
        } else if (finding->result == RESULT_PASS) {
            standing.latest_pass = finding;
            if (!standing.pass || finding->isolation >= standing.pass->isolation)
                standing.pass = finding;
        } else if (!result_stands(finding->result, finding->cause)) {
            standing.error = finding;
        } else if (finding->seq > history->reopening.stamp.seq) {
            standing.failure = finding;
        } else {
            standing.reopening = &history->reopening;
        }
    }
    if (standing.failure)
        standing.state = standing.pass ? CHECK_FLAKY : CHECK_FAILED;
    else if (standing.pass)
        standing.state = CHECK_PASSED;
    else if (standing.error)
        standing.state = CHECK_ERRORED;
    return standing;
}

const Finding *standing_finding(const Standing *standing) {
    if (standing->failure)
        return standing->failure;
    return standing->pass ? standing->pass : standing->error;
}

PromiseStanding *standing_of_promises(Pool *pool, const Baseline *baseline, const Facts *facts) {
    PromiseStanding *promises =
        pool_alloc(pool, baseline->intent.promises.count, sizeof(PromiseStanding));
    EACH (check, baseline->checks) {
        const Standing standing = standing_of(facts, check);
        EACH (place, check->promises) {
            PromiseStanding *promise = &promises[*place];
            if (standing.failure)
                promise->state = PROMISE_BROKEN;
            else if (promise->checks.count == 0 && standing.pass)
                promise->state = PROMISE_KEPT;
            else if (promise->state == PROMISE_KEPT && !standing.pass)
                promise->state = PROMISE_UNCHECKED;
            VEC_PUSH(pool, &promise->checks, check);
        }
    }
    return promises;
}

static void mark(const Intent *intent, const Strings *ids, bool value, bool *marks) {
    EACH (id, *ids) {
        const Promise *promise = intent_find(intent, *id);
        if (promise)
            marks[promise - intent->promises.items] = value;
    }
}

bool *pending_promises(Pool *pool, const Baseline *baseline, const Facts *facts,
                       const Strings *delivers) {
    const Intent *intent = &baseline->intent;
    bool *pending = pool_alloc(pool, intent->promises.count, sizeof(bool));
    mark(intent, &baseline->policy.pending, true, pending);
    mark(intent, &facts->delivered, false, pending);
    mark(intent, &facts->landed, false, pending);
    mark(intent, delivers, false, pending);
    return pending;
}

bool check_is_pending(const Check *check, const bool *pending) {
    EACH (place, check->promises)
        if (!pending[*place])
            return false;
    return true;
}

Strings marked_promises(Pool *pool, const Intent *intent, const bool *marks) {
    Strings ids = {0};
    for (size_t i = 0; i < intent->promises.count; i++)
        if (marks[i])
            VEC_PUSH(pool, &ids, intent->promises.items[i].id);
    return ids;
}

Strings incident_guards(Pool *pool, const Checks *checks, const char *incident) {
    Strings ids = {0};
    EACH (check, *checks)
        if (strings_has(&check->regression_for, incident))
            VEC_PUSH(pool, &ids, check->label.id);
    return ids;
}

ApprovalState approval_state(const Baseline *baseline, const Facts *facts) {
    const Approvals *approvals = &facts->approvals;
    if (approvals->signers.count == 0)
        return APPROVAL_NONE;
    return digest_equal(&approvals->latest.baseline, &baseline->digest) ? APPROVAL_CURRENT
                                                                        : APPROVAL_STALE;
}

Quorums approval_quorums(Pool *pool, const Policy *policy) {
    const Gates *gates = &policy->gates;
    uint64_t *keys = pool_alloc(pool, gates->count, sizeof(uint64_t));
    Quorums quorums = {0};
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < gates->count; i++) {
            uint64_t most = gates->items[i].approvals;
            EACH (name, gates->items[i].after) {
                const uint64_t earlier = keys[policy_gate(policy, *name) - gates->items];
                most = earlier > most ? earlier : most;
            }
            has_grown |= most > keys[i];
            keys[i] = most;
        }
    }
    for (size_t i = 0; i < gates->count; i++)
        if (keys[i] > 1)
            VEC_PUSH(pool, &quorums, (Quorum){gates->items[i].name, keys[i]});
    return quorums;
}

static Facts without_checks(Pool *pool, const Checks *checks, const Facts *facts,
                            const bool *is_withheld) {
    Facts known = *facts;
    known.histories = (Map){0};
    for (size_t i = 0; i < checks->count; i++) {
        const char *digest = checks->items[i].label.digest.text;
        History *history = map_get(&facts->histories, digest);
        if (history && !is_withheld[i])
            map_put(pool, &known.histories, digest, history);
    }
    if (facts->uncompromised) {
        known.uncompromised = POOL_NEW(pool, Facts);
        *known.uncompromised = without_checks(pool, checks, facts->uncompromised, is_withheld);
    }
    return known;
}

Facts facts_for_builder(Pool *pool, const Baseline *baseline, const Facts *facts,
                        const char *change, const Strings *delivers) {
    SCOPED_POOL(local);
    const Checks *checks = &baseline->checks;
    const bool is_spent = attempts_are_spent(baseline, facts, change, delivers);
    const bool are_paid_spent =
        attempts_are_spent(baseline, facts, change, &facts->attempted_promises);
    const Strings paid = are_paid_spent ? (Strings){0} : facts->attempted_promises;
    const bool *unpaid = pending_promises(local, baseline, facts, &paid);
    bool *is_withheld = pool_alloc(local, checks->count, sizeof(bool));
    for (size_t i = 0; i < checks->count; i++) {
        const Check *check = &checks->items[i];
        is_withheld[i] = check->label.hidden && (is_spent || check_is_pending(check, unpaid));
    }
    return without_checks(pool, checks, facts, is_withheld);
}
