#include "gatekeeper/check_standing.h"

const char *const PROMISE_STATE_NAMES[] = {"unchecked", "kept", "broken", NULL};
const char *const APPROVAL_STATE_NAMES[] = {"none", "stale", "current", NULL};

/* Whether the snapshot is both the pinned reference and its own base. Pinning then changes none of
 * its files, so a run from before the pin is as good as a later one. */
static bool is_own_reference(const Facts *facts) {
    const Pin *pin = pins_find(facts, facts->pinning.pin);
    return pin && digest_equal(&pin->snapshot, &facts->snapshot) &&
           digest_equal(&facts->pinning.base, &facts->snapshot);
}

static bool was_pinned_after(const Facts *facts, const Finding *finding) {
    EACH (pin, facts->pins.accepted)
        if (pin->stamp.seq > finding->seq && digest_equal(&pin->snapshot, &facts->snapshot))
            return true;
    return false;
}

/* Whether a finding counts under the present pin and base. A pass counts only for the tests that it
 * was run against, and so does a failure that only the pinned tests have caused. Any other failure
 * counts whatever is pinned. */
static bool counts_under_pinning(const Finding *finding, const Check *check, const Facts *facts) {
    const Pinning *pinning = &facts->pinning;
    const PinnedRun *pinned = finding->pinned;
    if (pinning->pin == 0 || !check_is_pinned(check))
        return true;
    /* In a split check, any failure may have been caused by the pinned test helpers. So pinning
     * this very snapshot sets its earlier results aside. */
    if (check->isolation == ISOLATION_SPLIT && was_pinned_after(facts, finding))
        return false;
    if (pinned && pinning_equal(&pinned->pinning, pinning))
        return true;
    if (!pinned && is_own_reference(facts))
        return true;

    const bool failed_only_pinned_tests = pinned && pinned->has_failed_pinned;
    return finding->result != RESULT_PASS && !failed_only_pinned_tests;
}

Standing standing_of(const Facts *facts, const Check *check) {
    const History *history = facts_history(facts, &check->label.digest);
    Standing standing = {.state = CHECK_UNRUN};
    if (!history)
        return standing;

    EACH (finding, history->findings) {
        if (!counts_under_pinning(finding, check, facts)) {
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

    if (standing.failure && standing.pass)
        standing.state = CHECK_FLAKY;
    else if (standing.failure)
        standing.state = CHECK_FAILED;
    else if (standing.pass)
        standing.state = CHECK_PASSED;
    else if (standing.error)
        standing.state = CHECK_ERRORED;
    return standing;
}

const Finding *standing_finding(const Standing *standing) {
    if (standing->failure)
        return standing->failure;
    if (standing->pass)
        return standing->pass;
    return standing->error;
}

/* A promise is broken if any of its checks has failed, and kept if all of them have passed. */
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

static void set_marks(const Intent *intent, const Strings *ids, bool value, bool *marks) {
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
    set_marks(intent, &baseline->policy.pending, true, pending);
    set_marks(intent, &facts->delivered, false, pending);
    set_marks(intent, &facts->landed, false, pending);
    set_marks(intent, delivers, false, pending);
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
    if (!digest_equal(&approvals->latest.baseline, &baseline->digest))
        return APPROVAL_STALE;
    return APPROVAL_CURRENT;
}

Quorums approval_quorums(Pool *pool, const Policy *policy) {
    const Gates *gates = &policy->gates;
    uint64_t *keys = pool_alloc(pool, gates->count, sizeof(uint64_t));
    Quorums quorums = {0};

    /* Each pass carries the numbers one step along `after`, until none grows. */
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < gates->count; i++) {
            uint64_t most = gates->items[i].approvals;
            EACH (name, gates->items[i].after) {
                const uint64_t earlier = keys[policy_gate(policy, *name) - gates->items];
                if (earlier > most)
                    most = earlier;
            }
            has_grown |= most > keys[i];
            keys[i] = most;
        }
    }
    for (size_t i = 0; i < gates->count; i++)
        if (keys[i] > 1)
            VEC_PUSH(pool, &quorums, (Quorum){.gate = gates->items[i].name, .keys = keys[i]});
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

    /* An attempt at a pending promise discloses its results only while it is within the limit. */
    Strings disclosed = facts->attempted_promises;
    if (attempts_are_spent(baseline, facts, change, &disclosed))
        disclosed = (Strings){0};
    const bool *undisclosed = pending_promises(local, baseline, facts, &disclosed);

    bool *is_withheld = pool_alloc(local, checks->count, sizeof(bool));
    for (size_t i = 0; i < checks->count; i++) {
        const Check *check = &checks->items[i];
        is_withheld[i] = check->label.hidden && (is_spent || check_is_pending(check, undisclosed));
    }
    return without_checks(pool, checks, facts, is_withheld);
}
