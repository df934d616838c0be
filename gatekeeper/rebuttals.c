#include "gatekeeper/rebuttals.h"

enum { MOST_PATHS_NAMED = 20 };

/* What the checks that bind a promise have among them. */
typedef struct {
    bool is_covered;
    bool has_hidden;
    Strength strength;
    Isolation isolation;
} Support;

static Support *support_of_promises(Pool *pool, const Baseline *baseline, const Facts *facts,
                                    const Decision *decision) {
    Support *supports = pool_alloc(pool, baseline->intent.promises.count, sizeof(Support));
    EACH (item, decision->binding) {
        const Check *check = *item;
        const Standing standing = standing_of(facts, check);
        const Isolation isolation = standing.pass ? standing.pass->isolation : check->isolation;
        EACH (place, check->promises) {
            Support *support = &supports[*place];
            support->is_covered = true;
            support->has_hidden |= check->label.hidden;
            if (check->label.strength > support->strength)
                support->strength = check->label.strength;
            if (isolation > support->isolation)
                support->isolation = isolation;
        }
    }
    return supports;
}

static bool applies(ReasonCode code, const Support *support, bool is_pending) {
    if (is_pending || !support->is_covered)
        return code == (is_pending ? REBUTTAL_PENDING : REBUTTAL_UNCHECKED);
    return (code == REBUTTAL_VISIBLE_ONLY && !support->has_hidden) ||
           (code == REBUTTAL_JUDGED_ONLY && support->strength == STRENGTH_JUDGED) ||
           (code == REBUTTAL_SHARED_ONLY && support->isolation == ISOLATION_SHARED);
}

static void add_for_promises(Pool *pool, const Intent *intent, const Support *supports,
                             const bool *pending, Reasons *rebuttals) {
    for (ReasonCode code = REBUTTAL_UNCHECKED; code <= REBUTTAL_SHARED_ONLY; code++) {
        Reason rebuttal = {.code = code};
        for (size_t i = 0; i < intent->promises.count; i++)
            if (applies(code, &supports[i], pending[i]))
                VEC_PUSH(pool, &rebuttal.promises, intent->promises.items[i].id);
        if (rebuttal.promises.count > 0)
            VEC_PUSH(pool, rebuttals, rebuttal);
    }
}

static void add_for_ground(Pool *pool, const Facts *facts, const Ground *ground,
                           Reasons *rebuttals) {
    const Check *check = ground->check;
    const Standing standing = standing_of(facts, check);
    const PinnedRun *pinned = ground->pass->pinned;
    const struct {
        ReasonCode code;
        bool holds;
        const Finding *finding;
    } cases[] = {{REBUTTAL_UNSANDBOXED, ground->pass->isolation == ISOLATION_NONE, ground->pass},
                 {REBUTTAL_NETWORK, check->label.network, NULL},
                 {REBUTTAL_EARLIER_ERROR, standing.error != NULL, standing.error},
                 {REBUTTAL_REOPENED, standing.reopening != NULL, NULL},
                 {REBUTTAL_TRIALS, check->pass_at_least < check->trials, NULL},
                 {REBUTTAL_FAILING_TESTS, pinned && pinned->tests.count > 0, ground->pass},
                 {REBUTTAL_UNPINNED_TESTS, pinned && pinned->files.count > 0, ground->pass},
                 {REBUTTAL_BUILDERS_TESTS, pinned && pinned->has_no_pinned_test, ground->pass},
                 {REBUTTAL_SHARED_TESTS, pinned && pinned->uncrossed.count > 0, ground->pass}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (cases[i].holds)
            VEC_PUSH(pool, rebuttals,
                     (Reason){.code = cases[i].code,
                              .check = check,
                              .finding = cases[i].finding,
                              .promises = check->label.covers});
}

static bool is_accounted_for(const Decision *decision, const Incident *incident) {
    EACH (reason, decision->reasons)
        if (reason->incident && same(reason->incident, incident->id))
            return true;
    EACH (check, decision->binding)
        if (strings_has(&(*check)->regression_for, incident->id))
            return true;
    return incident->closing.stamp.seq != 0;
}

static void add_for_change(Pool *pool, const Baseline *baseline, const Facts *facts,
                           const Request *request, Reasons *rebuttals) {
    const AttemptTotals totals = attempts_stated(baseline, facts, request);
    const Reason attempts = {
        .code = REBUTTAL_ATTEMPTS, .attempts = totals.own, .attempts_in_all = totals.in_all};
    const Digest *held_to = &runs_of(facts, request->change)->held_to;
    if (attempts.attempts + attempts.attempts_in_all > 0)
        VEC_PUSH(pool, rebuttals, attempts);
    EACH (violation, facts->violations)
        if (!violation->is_blocking &&
            violation_applies(violation, request->change, &facts->snapshot, request->commit))
            VEC_PUSH(pool, rebuttals,
                     (Reason){.code = REBUTTAL_CONTRACT_WARNING, .violation = violation});
    if (baseline->contract && !digest_equal(held_to, &baseline->contract->digest))
        VEC_PUSH(pool, rebuttals, (Reason){.code = REBUTTAL_NO_RUN});
    if (baseline->contract && guarded_files_of(facts, request->change)->is_assumed)
        VEC_PUSH(pool, rebuttals, (Reason){.code = REBUTTAL_ASSUMED_BASE});
}

Reasons rebuttals_find(Pool *pool, const Baseline *baseline, const Facts *facts,
                       const Decision *decision, const bool *pending) {
    Reasons rebuttals = {0};
    add_for_promises(pool, &baseline->intent, support_of_promises(pool, baseline, facts, decision),
                     pending, &rebuttals);
    bool setup_has_network = false;
    EACH (step, baseline->policy.sandbox.setup)
        setup_has_network |= step->network;
    if (baseline->policy.sandbox.setup.count > 0)
        VEC_PUSH(pool, &rebuttals, (Reason){.code = REBUTTAL_SETUP});
    if (setup_has_network)
        VEC_PUSH(pool, &rebuttals, (Reason){.code = REBUTTAL_NETWORK});
    EACH (ground, decision->grounds)
        add_for_ground(pool, facts, ground, &rebuttals);
    EACH (incident, facts->incidents)
        if (!is_accounted_for(decision, incident))
            VEC_PUSH(pool, &rebuttals,
                     (Reason){.code = REBUTTAL_INCIDENT_UNGUARDED,
                              .incident = incident->id,
                              .promises = incident->promises});
    const Revocation *revocation = facts_revocation(facts, decision->request.gate->name);
    if (revocation && revocation->reinstated.seq > 0)
        VEC_PUSH(pool, &rebuttals, (Reason){.code = REBUTTAL_REINSTATED, .revocation = revocation});
    add_for_change(pool, baseline, facts, &decision->request, &rebuttals);
    const MutationRun *mutation = decision->mutation;
    if (mutation && mutation->killed < mutation->possible)
        VEC_PUSH(pool, &rebuttals, (Reason){.code = REBUTTAL_MUTANTS, .mutation = mutation});
    const Strings *left_out = &decision->request.left_out;
    Reason paths = {.code = REBUTTAL_LEFT_OUT,
                    .count = left_out->count + decision->request.more_left_out};
    for (size_t i = 0; i < left_out->count && i < MOST_PATHS_NAMED; i++)
        VEC_PUSH(pool, &paths.paths, left_out->items[i]);
    if (paths.count > 0)
        VEC_PUSH(pool, &rebuttals, paths);
    return rebuttals;
}
