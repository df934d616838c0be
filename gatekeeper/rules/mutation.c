#include "gatekeeper/rule.h"

/* Those that count have one seed, so a larger one has all the mutants of a smaller. */
static bool outranks(const MutationRun *run, const MutationRun *earlier) {
    if (run->mutants != earlier->mutants)
        return run->mutants > earlier->mutants;
    return run->killed <= earlier->killed;
}

const MutationRun *standing_mutation(const Facts *facts, const Digest *baseline) {
    const MutationRun *chosen = NULL;
    EACH (run, facts->mutations) {
        const bool counts =
            run->is_whole && !run->is_void && digest_equal(&run->baseline, baseline);
        if (counts && (!chosen || outranks(run, chosen)))
            chosen = run;
    }
    return chosen;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    if (!event_is_about(event, &facts->snapshot))
        return true;
    const Entry *entry = event_keep(pool, event);
    MutationRun run;
    if (!entry || !mutation_run_read(pool, entry, &run))
        return false;
    VEC_PUSH(pool, &facts->mutations, run);
    return true;
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (run, facts->mutations)
        run->is_void |= digest_equal(&run->stamp.key, key) || digests_has(&run->runners, key);
}

static void judge(GateContext *context, const Gate *gate) {
    if (!gate->min_mutation_score.is_given)
        return;
    const MutationRun *run = standing_mutation(context->facts, &context->baseline->digest);
    context->decision->mutation = run;
    if (!run)
        gate_deny(context, (Reason){.code = REASON_NO_MUTATION_SCORE, .gate = gate});
    else if (run->mutants == 0 || mutation_score(run) < gate->min_mutation_score.value)
        gate_deny(context,
                  (Reason){.code = REASON_LOW_MUTATION_SCORE, .gate = gate, .mutation = run});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    (void)facts;
    if (!decision->mutation)
        return;
    digests_add(pool, keys, &decision->mutation->stamp.key);
    EACH (runner, decision->mutation->runners)
        digests_add(pool, keys, runner);
}

const Rule RULE_MUTATION = {.since = EDITION_1,
                            .reads = TYPE(MUTATION),
                            .topic = TOPIC_SNAPSHOT,
                            .follow = follow,
                            .void_key = void_key,
                            .judges_prior_gates = true,
                            .judge = judge,
                            .relied_on = relied_on};
