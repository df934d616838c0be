#include "extras/mutation/lib/rule.h"

#include <inttypes.h>

const MutationRuns *mutation_runs(const Facts *facts) {
    static const MutationRuns NONE;
    const MutationRuns *runs = rule_facts(facts, &RULE_MUTATION);
    return runs ? runs : &NONE;
}

/* The runs that count all have the same seed, so a larger run has all the mutants of a smaller one.
 * Of two runs of equal size, the one with fewer kills counts. */
static bool outranks(const MutationRun *run, const MutationRun *earlier) {
    if (run->mutants != earlier->mutants)
        return run->mutants > earlier->mutants;
    return run->killed <= earlier->killed;
}

const MutationRun *standing_mutation(const Facts *facts, const Digest *baseline) {
    const MutationRun *chosen = NULL;
    EACH (run, *mutation_runs(facts)) {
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
    if (!entry)
        return false;
    if (!mutation_run_read(pool, entry, &run))
        return false;
    MutationRuns *runs = rule_facts_to_change(pool, facts, &RULE_MUTATION, sizeof(MutationRuns));
    VEC_PUSH(pool, runs, run);
    return true;
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (run, *mutation_runs(facts))
        run->is_void |= digest_equal(&run->stamp.key, key) || digests_has(&run->runners, key);
}

static bool list_files(Pool *pool, const Entry *entry, Digests *files) {
    Digest details;
    if (!json_get_digest(entry->data, "details", &details))
        return false;
    VEC_PUSH(pool, files, details);
    return true;
}

static const char *describe_no_mutation_score(Pool *pool, const Reason *reason) {
    return pool_printf(pool,
                       "the gate %s demands that a principal or CI has run `warrant mutate` on "
                       "this snapshot, with the present checks",
                       reason->gate->name);
}

static const ReasonKind REASON_NO_MUTATION_SCORE = {.code = "no_mutation_score",
                                                    .disclosure = DISCLOSE_ALL,
                                                    .describe = describe_no_mutation_score};

static const char *describe_low_mutation_score(Pool *pool, const Reason *reason) {
    const MutationRun *run = reason->detail;
    return pool_printf(
        pool, "the mutation score is %s (entry %" PRIu64 "), and the gate %s demands %" PRIu64 "%%",
        score_text(pool, run), run->stamp.seq, reason->gate->name,
        reason->gate->min_mutation_score.value);
}

static const ReasonKind REASON_LOW_MUTATION_SCORE = {.code = "low_mutation_score",
                                                     .describe = describe_low_mutation_score};

static const char *describe_mutants(Pool *pool, const Reason *reason) {
    const MutationRun *run = reason->detail;
    return pool_printf(
        pool, "the mutation score is %s, of %" PRIu64 " that could be made (entry %" PRIu64 ")",
        score_text(pool, run), run->possible, run->stamp.seq);
}

static const ReasonKind REBUTTAL_MUTANTS = {
    .code = "mutants", .is_rebuttal = true, .describe = describe_mutants};

static void judge(GateContext *context, const Gate *gate) {
    if (!gate->min_mutation_score.is_given || context->request->is_hypothetical)
        return;
    const MutationRun *run = standing_mutation(context->facts, &context->baseline->digest);
    rule_note(context->decision, &RULE_MUTATION, run);
    if (!run)
        gate_deny(context, (Reason){.kind = &REASON_NO_MUTATION_SCORE, .gate = gate});
    else if (run->mutants == 0 || mutation_score(run) < gate->min_mutation_score.value)
        gate_deny(context, (Reason){.kind = &REASON_LOW_MUTATION_SCORE,
                                    .gate = gate,
                                    .entry = run->stamp.seq,
                                    .detail = run});
}

static void rebut(Pool *pool, const Baseline *baseline, const Facts *facts,
                  const Decision *decision, Reasons *rebuttals) {
    const MutationRun *run = rule_noted(decision, &RULE_MUTATION);
    (void)baseline;
    (void)facts;
    if (run && run->killed < run->possible)
        VEC_PUSH(pool, rebuttals,
                 (Reason){.kind = &REBUTTAL_MUTANTS, .entry = run->stamp.seq, .detail = run});
}

static void record(json_t *data, const Decision *decision) {
    const MutationRun *run = rule_noted(decision, &RULE_MUTATION);
    if (run)
        json_put(data, "mutation", json_count(run->stamp.seq));
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    const MutationRun *run = rule_noted(decision, &RULE_MUTATION);
    (void)facts;
    if (!run)
        return;
    digests_add(pool, keys, &run->stamp.key);
    EACH (runner, run->runners)
        digests_add(pool, keys, runner);
}

const Rule RULE_MUTATION = {.since = EDITION_1,
                            .reads = TYPE(MUTATION),
                            .topic = TOPIC_SNAPSHOT,
                            .follow = follow,
                            .list_files = list_files,
                            .void_key = void_key,
                            .judges_prior_gates = true,
                            .judge = judge,
                            .rebut = rebut,
                            .record = record,
                            .relied_on = relied_on};
