#include "examiner/run/run_plan.h"

#include "base/clock.h"
#include "gatekeeper/check_standing.h"

enum { MOST_CONFIRMATIONS = 5 };

/* Each earlier failure of the change demands one more passing round. Otherwise, adding a blank line
 * would give code that passes by chance another try for free. */
static size_t count_confirmations(const Facts *facts, const RunContext *run_context,
                                  const Check *check) {
    /* A run that never ended counts as a failure, since it may have been about to fail. Every shard
     * writes an attempt entry, so we divide by their number: the other shards of this very run must
     * not count. */
    const uint64_t announcements_each = run_context->shard.count > 0 ? run_context->shard.count : 1;
    const size_t unended = attempts_unanswered(facts, run_context->change) / announcements_each;
    const size_t failures = attempts_failures_of(facts, run_context->change, check) + unended;
    return failures < MOST_CONFIRMATIONS ? failures : MOST_CONFIRMATIONS;
}

/* Whether an earlier pass is recent enough for every gate, and ran in a sandbox. */
static bool serves_every_gate(const Policy *policy, const Finding *pass) {
    const int64_t age = clock_now() - pass->time;
    EACH (gate, policy->gates)
        if (gate->max_age > 0 && age > (int64_t)gate->max_age)
            return false;
    return pass->isolation != ISOLATION_NONE;
}

/* Once a snapshot has failed a hidden check, its hidden results are taken from the ledger.
 * Verifying it again costs no attempt, so if the checks did run again, code that reads the clock
 * could ask them a new question each time. */
static void recall_results(const Baseline *baseline, const Facts *facts, RunPlan *plan) {
    const Checks *checks = &baseline->checks;
    bool has_failed = false;
    for (size_t i = 0; i < checks->count; i++)
        if (plan->is_due[i] && checks->items[i].label.hidden)
            has_failed |= standing_of(facts, &checks->items[i]).failure != NULL;
    if (!has_failed)
        return;

    for (size_t i = 0; i < checks->count; i++) {
        if (!plan->is_due[i] || !checks->items[i].label.hidden)
            continue;
        const Standing standing = standing_of(facts, &checks->items[i]);
        const Finding *pass = standing.latest_pass;
        plan->is_recalled[i] =
            standing.failure || (pass && serves_every_gate(&baseline->policy, pass));
    }
}

RunPlan run_plan(Pool *pool, const Baseline *baseline, const Facts *facts,
                 const RunContext *run_context, const bool *selected) {
    const Checks *checks = &baseline->checks;
    const bool *pending = pending_promises(pool, baseline, facts, &run_context->delivers);
    const bool is_exhausted =
        !attempts_may_run(baseline, facts, run_context->change, &run_context->delivers);
    RunPlan plan = {.is_due = pool_alloc(pool, checks->count, sizeof(bool)),
                    .is_recalled = pool_alloc(pool, checks->count, sizeof(bool)),
                    .confirmations = pool_alloc(pool, checks->count, sizeof(size_t))};

    for (size_t i = 0; i < checks->count; i++) {
        const Check *check = &checks->items[i];
        plan.is_due[i] = !selected || selected[i];
        if (!check->label.hidden)
            continue;
        if (run_context->is_for_builder && (is_exhausted || check_is_pending(check, pending)))
            plan.is_due[i] = false;
        plan.confirmations[i] = count_confirmations(facts, run_context, check);
    }

    if (run_context->is_for_builder) {
        const Facts known =
            facts_for_builder(pool, baseline, facts, run_context->change, &run_context->delivers);
        recall_results(baseline, &known, &plan);
    }
    return plan;
}
