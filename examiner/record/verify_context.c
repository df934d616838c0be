#include "examiner/record/verify_context.h"

#include "base/clock.h"
#include "examiner/record/baseline_store.h"
#include "examiner/record/contract_guard.h"
#include "gatekeeper/check_standing.h"
#include "gatekeeper/fact_gathering.h"

static void count_attempts(const VerifyContext *context, const Facts *facts) {
    const Baseline *baseline = &context->options.project->baseline;
    const char *change = context->run_context.change;
    Examination *examination = context->examination;
    examination->attempts = attempts_count(baseline, facts, change, &context->run_context.delivers);
    examination->is_exhausted =
        attempts_are_spent(baseline, facts, change, &context->run_context.delivers);
}

static bool read_facts(const VerifyContext *context, const Digest *snapshot, Error *error) {
    Facts *facts = &context->examination->facts;
    if (!facts_read_scope(context->pool, context->ledger, LEDGER_WRITE,
                          (FactScope){.snapshot = snapshot,
                                      .change = context->run_context.change,
                                      .lineage = context->run_context.lineage,
                                      .skips_costly_facts = true,
                                      .is_during_run = context->run_context.is_during_run},
                          facts, error))
        return false;
    /* A warrant or pin that was recorded during the run does not change which pinned tests the run
     * was held to. */
    if (context->pins.pinning.pin > 0)
        facts->pinning = context->pins.pinning;
    count_attempts(context, facts);
    return true;
}

bool verify_plan(VerifyContext *context, const Digest *snapshot, Error *error) {
    Examination *examination = context->examination;
    if (!read_facts(context, snapshot, error))
        return false;
    examination->plan = run_plan(context->pool, &context->options.project->baseline,
                                 &examination->facts, &context->run_context, context->selected);
    return true;
}

bool verify_list_files(VerifyContext *context, const Tree *unpacked, Error *error) {
    SCOPED_POOL(local);
    GuardScan base = {.is_commit = true};
    if (!guard_is_needed(&context->options.project->baseline))
        return true;
    return listing_of_tree(context->pool, unpacked, &context->listing, error) &&
           (!context->run_context.base ||
            (listing_of_tree(local, context->run_context.base, &base.listing, error) &&
             guard_take_base(&base, &context->ledger->store, &context->guard.base, error)));
}

HiddenOutcome verify_failure_outcome(const VerifyContext *context, const Check *check) {
    SCOPED_POOL(local);
    const bool *pending = pending_promises(local, &context->options.project->baseline,
                                           &context->examination->facts, &(Strings){0});
    if (!check->label.hidden)
        return HIDDEN_UNRUN;
    return check_is_pending(check, pending) ? HIDDEN_PENDING : HIDDEN_FAILED;
}

/* Sums up the run's hidden checks. The first of these that applies wins: one failed that binds; one
 * did not finish; one failed whose promise is still pending; one was blocked by the sandbox or the
 * setup; all passed. */
static HiddenOutcome hidden_outcome(const VerifyContext *context) {
    bool is_cut_short = false;
    bool has_pending_failure = false;
    bool is_blocked = false;
    bool has_pass = false;
    EACH (run, context->examination->run.checks) {
        const Evidence *evidence = &run->evidence;
        if (!run->check->label.hidden)
            continue;
        if (!run->is_done)
            is_cut_short = true;
        else if (evidence->cause == CAUSE_SANDBOX || evidence->cause == CAUSE_SETUP)
            is_blocked = true;
        else if (evidence->result == RESULT_PASS)
            has_pass = true;
        else if (verify_failure_outcome(context, run->check) == HIDDEN_FAILED)
            return HIDDEN_FAILED;
        else
            has_pending_failure = true;
    }

    if (is_cut_short)
        return HIDDEN_UNRUN;
    if (has_pending_failure)
        return HIDDEN_PENDING;
    if (is_blocked)
        return HIDDEN_BLOCKED;
    return has_pass ? HIDDEN_PASSED : HIDDEN_UNRUN;
}

/* Whether some binding hidden check has passed neither in this run nor before it, as happens after
 * one shard of several. An outcome of HIDDEN_PASSED also vouches for the promises that the run
 * claims to deliver, so their checks then count as binding too. */
static bool lacks_hidden_pass(const VerifyContext *context, HiddenOutcome outcome) {
    SCOPED_POOL(local);
    const Baseline *baseline = &context->options.project->baseline;
    const Facts *facts = &context->examination->facts;
    const Strings claimed = outcome == HIDDEN_PASSED ? context->run_context.delivers : (Strings){0};
    const bool *pending = pending_promises(local, baseline, facts, &claimed);
    bool *has_passed = pool_alloc(local, baseline->checks.count, sizeof(bool));
    EACH (run, context->examination->run.checks)
        if (run->is_done && run->evidence.result == RESULT_PASS)
            has_passed[run->check - baseline->checks.items] = true;
    for (size_t i = 0; i < baseline->checks.count; i++) {
        const Check *check = &baseline->checks.items[i];
        const bool binds = check->label.hidden && !check_is_pending(check, pending);
        if (binds && !has_passed[i] && standing_of(facts, check).state != CHECK_PASSED)
            return true;
    }
    return false;
}

Verification verify_describe(const VerifyContext *context) {
    const RunContext *run_context = &context->run_context;
    return (Verification){.snapshot = context->examination->facts.snapshot,
                          .baseline = context->options.project->baseline.digest,
                          .commit = context->options.workspace->commit,
                          .into = context->options.workspace->into,
                          .change = run_context->omits_change ? NULL : run_context->change,
                          .delivers = run_context->delivers};
}

/* Signs one check's evidence, stores it, and adds its finding to `verification`. */
static bool seal_evidence(Pool *pool, const CheckRun *check, const Key *key, Store *store,
                          Verification *verification, Error *error) {
    SCOPED_POOL(local);
    Evidence evidence = check->evidence;
    /* The snapshot of a merge is not the tree of the commit, so its evidence names no commit. */
    evidence.commit = verification->into ? NULL : verification->commit;
    const Buf envelope = evidence_seal(local, &evidence, &verification->snapshot, key);
    Finding finding = evidence_finding(&evidence);
    if (!store_put(store, envelope.data, envelope.size, &finding.evidence, error))
        return false;
    VEC_PUSH(pool, &verification->findings, finding);
    return true;
}

static bool try_to_record(const VerifyContext *context, Error *error) {
    SCOPED_POOL(local);
    const Baseline *baseline = &context->options.project->baseline;
    Ledger *ledger = context->ledger;
    Examination *examination = context->examination;
    const Run *run = &examination->run;
    Verification verification = verify_describe(context);
    verification.guard = context->guard;
    if (context->bundle)
        verification.origin = context->bundle->origin;
    const GuardScan scan = {context->options.project,    context->run_context.workspace,
                            verification.change,         verification.snapshot,
                            verification.commit != NULL, context->listing};
    const Key *key = NULL;
    examination->entry = 0;

    /* Read the ledger again: other runs may have written to it since this one was planned. */
    if (!read_facts(context, &verification.snapshot, error))
        return false;
    if (context->bundle && !bundle_find(ledger, context->bundle, &examination->entry, error))
        return false;
    verification.hidden = hidden_outcome(context);
    if (verification.hidden == HIDDEN_PASSED || verification.hidden == HIDDEN_PENDING)
        verification.is_incomplete = lacks_hidden_pass(context, verification.hidden);

    /* A bundle is recorded only once, unless it is now collected for a new delivery: its hidden
     * results may have been left out the first time. */
    const bool has_news = context->is_new_delivery && verification.hidden != HIDDEN_UNRUN;
    if (examination->entry > 0 && !has_news)
        return true;

    if (!ledger_key(ledger, ROLE_EXAMINER, &key, error))
        return false;
    if (!guard_compare(context->pool, ledger, &examination->facts, &scan, &verification.guard,
                       error))
        return false;
    EACH (check, run->checks)
        if (check->is_done &&
            !seal_evidence(local, check, key, &ledger->store, &verification, error))
            return false;
    EACH (step, run->steps)
        VEC_PUSH(local, &verification.steps,
                 (StepRecord){.result = step->result,
                              .cause = step->cause,
                              .is_cached = step->is_cached,
                              .network = step->step->network,
                              .output = step->output});

    Entry entry = {.type = ENTRY_VERIFY,
                   .time = clock_now(),
                   .actor = "examiner",
                   .data = json_own(local, verification_json(&verification))};
    if (!baseline_store_baseline(&ledger->store, baseline, error))
        return false;
    if (!ledger_append(ledger, key, &entry, error))
        return false;
    examination->entry = entry.seq;
    if (!facts_add(context->pool, &examination->facts, &entry))
        return FAIL(error, "the entry of this run is malformed");
    count_attempts(context, &examination->facts);
    return true;
}

bool verify_record(const VerifyContext *context, Error *error) {
    unsigned tries = 0;
    while (!try_to_record(context, error))
        if (!ledger_try_again(&tries, error))
            return false;
    return true;
}
