#include "examiner/examine.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "examiner/archive.h"
#include "examiner/delay.h"
#include "examiner/failures.h"
#include "examiner/guard.h"

typedef struct {
    Pool *pool;
    RunOrder order;
    Occasion occasion;
    Ledger *ledger;
    const bool *selected; /* what the caller has chosen, before the plan narrows it */
    Failures failures;
    json_t *listing;
    const Bundle *bundle; /* that the run is from, or NULL */
    Guard guard;
    Examination *examination;
} Sitting;

static void count_attempts(const Sitting *sitting, const Facts *facts) {
    const Baseline *baseline = &sitting->order.project->baseline;
    const char *change = sitting->occasion.change;
    Examination *examination = sitting->examination;
    examination->attempts = attempts_count(baseline, facts, change, &sitting->occasion.delivers);
    examination->is_exhausted =
        attempts_are_spent(baseline, facts, change, &sitting->occasion.delivers);
}

static bool read_facts(const Sitting *sitting, const Digest *snapshot, Error *error) {
    Facts *facts = &sitting->examination->facts;
    if (!facts_focus(sitting->pool, sitting->ledger, LEDGER_WRITE,
                     (Focus){.snapshot = snapshot,
                             .change = sitting->occasion.change,
                             .skips_bonds = true,
                             .is_during_run = sitting->occasion.is_during_run},
                     facts, error))
        return false;
    count_attempts(sitting, facts);
    return true;
}

static const char *recorded_change(const Occasion *occasion) {
    return occasion->leaves_change_open ? NULL : occasion->change;
}

static void follow_plan(Sitting *sitting) {
    const Checks *checks = &sitting->order.project->baseline.checks;
    Examination *examination = sitting->examination;
    const RunPlan *plan = &examination->plan;
    bool *chosen = pool_alloc(sitting->pool, checks->count, sizeof(bool));
    examination->is_unchanged = examination->facts.histories.count > 0;
    for (size_t i = 0; i < checks->count; i++) {
        chosen[i] = plan->is_due[i] && !plan->is_recalled[i];
        if (plan->is_due[i] && !facts_history(&examination->facts, &checks->items[i].label.digest))
            examination->is_unchanged = false;
    }
    sitting->order.chosen = chosen;
    sitting->order.confirmations = plan->confirmations;
}

static bool is_counted_attempt(const Sitting *sitting) {
    const Baseline *baseline = &sitting->order.project->baseline;
    if (!sitting->occasion.is_for_builder || policy_max_attempts(&baseline->policy) == 0)
        return false;
    for (size_t i = 0; i < baseline->checks.count; i++)
        if (sitting->order.chosen[i] && baseline->checks.items[i].label.hidden)
            return true;
    return false;
}

/* A builder that kills a run has still seen how long it took, so its attempt counts from now on. A
 * shard's entry shows that it can write to the ledger, and so would have recorded a failure. */
static bool announce(const Sitting *sitting, const Digest *snapshot, Error *error) {
    const Occasion *occasion = &sitting->occasion;
    const bool is_counted = is_counted_attempt(sitting);
    if (!is_counted && occasion->shard.count == 0)
        return true;
    json_t *data = json_build("{ss}", "snapshot", snapshot->text);
    if (is_counted)
        json_put(data, "change", json_string(occasion->change));
    if (is_counted && occasion->delivers.count > 0)
        json_put(data, "delivers", json_strings(&occasion->delivers));
    if (occasion->shard.count > 0) {
        json_put(data, "shard", json_count(occasion->shard.index));
        json_put(data, "shards", json_count(occasion->shard.count));
    }
    if (!ledger_add_note(sitting->ledger, ENTRY_ATTEMPT, data, NULL, error))
        return false;
    sitting->examination->announcement = sitting->ledger->state.head;
    return true;
}

static bool make_plan(Sitting *sitting, const Digest *snapshot, Error *error) {
    Examination *examination = sitting->examination;
    if (!read_facts(sitting, snapshot, error))
        return false;
    examination->plan =
        sitting->occasion.plan(sitting->pool, &sitting->order.project->baseline,
                               &examination->facts, &sitting->occasion, sitting->selected);
    return true;
}

/* Under one lock, so that runs that start together do not each take the last attempt. */
static bool try_to_begin(Sitting *sitting, const Digest *snapshot, Error *error) {
    Ledger *ledger = sitting->ledger;
    const Key *key = NULL;
    if (!make_plan(sitting, snapshot, error))
        return false;
    if (ledger->state.count == 0 && sitting->occasion.shard.count > 0) {
        error_set(error, "a shard puts its failures on the ledger, and this machine has none");
        return FAIL_ADVISING(error, "Share the ledger's folder with it, or set project.remote.");
    }
    /* Finds out before the run, not after it, that its evidence could not be recorded. */
    if (ledger->state.count > 0 && !ledger_key(ledger, ROLE_EXAMINER, &key, error))
        return false;
    follow_plan(sitting);
    return announce(sitting, snapshot, error);
}

static bool begin(Sitting *sitting, const Digest *snapshot, Error *error) {
    unsigned tries = 0;
    bool has_begun = false;
    do
        has_begun = try_to_begin(sitting, snapshot, error);
    while (!has_begun && ledger_try_again(&tries, error));
    ledger_close(sitting->ledger);
    return has_begun;
}

static bool list_files(Sitting *sitting, const Tree *unpacked, Error *error) {
    SCOPED_POOL(local);
    Sighting base = {.is_commit = true};
    if (!guard_is_needed(&sitting->order.project->baseline))
        return true;
    return guard_list(sitting->pool, unpacked, &sitting->listing, error) &&
           (!sitting->occasion.base ||
            (guard_list(local, sitting->occasion.base, &base.listing, error) &&
             guard_begin(&base, &sitting->ledger->store, &sitting->guard.base, error)));
}

static bool on_snapshot(void *context, const Digest *snapshot, const Tree *unpacked, Error *error) {
    Sitting *sitting = context;
    if (!list_files(sitting, unpacked, error) || !begin(sitting, snapshot, error))
        return FAIL_OPENLY(error);
    return true;
}

static bool is_pending(const CheckLabel *check, const Policy *policy, const Facts *facts) {
    EACH (promise, check->covers)
        if (!strings_has(&policy->pending, *promise) || strings_has(&facts->delivered, *promise))
            return false;
    return true;
}

static HiddenOutcome hidden_outcome(const Baseline *baseline, const Examination *examination) {
    HiddenOutcome outcome = HIDDEN_UNRUN;
    bool is_cut_short = false;
    bool is_blocked = false;
    EACH (run, examination->run.checks) {
        const Evidence *evidence = &run->evidence;
        if (!run->check->label.hidden)
            continue;
        if (!run->is_done)
            is_cut_short = true;
        else if (evidence->cause == CAUSE_SANDBOX || evidence->cause == CAUSE_SETUP)
            is_blocked = true;
        else if (evidence->result != RESULT_PASS &&
                 !is_pending(&run->check->label, &baseline->policy, &examination->facts))
            return HIDDEN_FAILED;
        else if (outcome != HIDDEN_PENDING)
            outcome = evidence->result == RESULT_PASS ? HIDDEN_PASSED : HIDDEN_PENDING;
    }
    if (is_cut_short)
        return HIDDEN_UNRUN;
    return is_blocked && outcome != HIDDEN_PENDING ? HIDDEN_BLOCKED : outcome;
}

/* What every entry of the run says. The facts have been read. */
static Verification describe_run(const Sitting *sitting) {
    return (Verification){.snapshot = sitting->examination->facts.snapshot,
                          .baseline = sitting->order.project->baseline.digest,
                          .commit = sitting->order.workspace->commit,
                          .into = sitting->order.workspace->into,
                          .change = recorded_change(&sitting->occasion),
                          .delivers = sitting->occasion.delivers};
}

static bool on_trial(void *context, const Evidence *begun, const Series *series, Error *error) {
    Sitting *sitting = context;
    const Policy *policy = &sitting->order.project->baseline.policy;
    Verification about = describe_run(sitting);
    if (begun->check->hidden)
        about.hidden = is_pending(begun->check, policy, &sitting->examination->facts)
                           ? HIDDEN_PENDING
                           : HIDDEN_FAILED;
    return failures_follow(&sitting->failures, &about, begun, series, error);
}

static bool seal(Pool *pool, const CheckRun *check, const Key *key, Store *store,
                 Verification *verification, Error *error) {
    SCOPED_POOL(local);
    Evidence named = check->evidence;
    const Evidence *evidence = &named;
    named.commit = verification->into ? NULL : verification->commit;
    const Buf envelope = evidence_seal(local, evidence, &verification->snapshot, key);
    Finding finding = evidence_finding(evidence);
    if (!store_put(store, envelope.data, envelope.size, &finding.evidence, error))
        return false;
    VEC_PUSH(pool, &verification->findings, finding);
    return true;
}

static bool try_to_record(const Sitting *sitting, Error *error) {
    SCOPED_POOL(local);
    const Baseline *baseline = &sitting->order.project->baseline;
    Ledger *ledger = sitting->ledger;
    Examination *examination = sitting->examination;
    const Run *run = &examination->run;
    Verification verification = describe_run(sitting);
    verification.guard = sitting->guard;
    if (sitting->bundle)
        verification.origin = sitting->bundle->origin;
    const Sighting sighting = {sitting->order.project,      sitting->occasion.workspace,
                               verification.change,         verification.snapshot,
                               verification.commit != NULL, sitting->listing};
    const Key *key = NULL;
    examination->entry = 0;
    if (!read_facts(sitting, &verification.snapshot, error) ||
        (sitting->bundle && !bundle_find(ledger, sitting->bundle, &examination->entry, error)))
        return false;
    if (examination->entry > 0)
        return true;
    if (!ledger_key(ledger, ROLE_EXAMINER, &key, error) ||
        !guard_judge(sitting->pool, ledger, &examination->facts, &sighting, &verification.guard,
                     error))
        return false;
    verification.hidden = hidden_outcome(baseline, examination);
    EACH (check, run->checks)
        if (check->is_done && !seal(local, check, key, &ledger->store, &verification, error))
            return false;
    EACH (step, run->steps)
        VEC_PUSH(local, &verification.steps,
                 (StepRecord){step->result, step->cause, step->is_cached, step->step->network,
                              step->output});
    Entry entry = {.type = ENTRY_VERIFY,
                   .time = clock_now(),
                   .actor = "examiner",
                   .data = json_own(local, verification_json(&verification))};
    if (!archive_baseline(&ledger->store, baseline, error) ||
        !ledger_append(ledger, key, &entry, error))
        return false;
    examination->entry = entry.seq;
    if (!facts_add(sitting->pool, &examination->facts, &entry))
        return FAIL(error, "the entry of this run is malformed");
    count_attempts(sitting, &examination->facts);
    return true;
}

/* It leaves the ledger open. */
static bool record(const Sitting *sitting, Error *error) {
    unsigned tries = 0;
    while (!try_to_record(sitting, error))
        if (!ledger_try_again(&tries, error))
            return false;
    return true;
}

/* An interrupt that has ended the run must not also end the recording of its failures. */
static bool conclude(Sitting *sitting, bool has_run, Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = sitting->ledger;
    ledger->is_insistent = run_has_failure(&sitting->examination->run);
    if (ledger->is_insistent || !has_run)
        interrupt_postpone(local);
    const bool has_own_entry = has_run && sitting->occasion.shard.count == 0;
    if (has_own_entry && !(record(sitting, error) && failures_forget(&sitting->failures, error)))
        return false;
    return failures_finish(&sitting->failures, error);
}

bool examine(Pool *pool, const RunOrder *order, Occasion occasion, Ledger *ledger,
             Examination *examination, Error *error) {
    Sitting sitting = {.pool = pool,
                       .order = *order,
                       .occasion = occasion,
                       .ledger = ledger,
                       .selected = order->chosen,
                       .failures = failures_start(pool, ledger, &order->project->baseline),
                       .examination = examination};
    sitting.order.on_snapshot = on_snapshot;
    sitting.order.on_trial = on_trial;
    sitting.order.context = &sitting;
    *examination = (Examination){.change = occasion.change, .delivers = occasion.delivers};
    if (!store_hold(&ledger->store, HOLD_TO_ADD, error) || !unrecorded_flush(ledger, error))
        return FAIL_OPENLY(error);

    const Run *run = &examination->run;
    Error broken_off;
    const bool has_run =
        run_checks(pool, &sitting.order, &ledger->store, &examination->run, &broken_off);
    const bool is_concluded = conclude(&sitting, has_run, error);
    ledger_close(ledger);
    if (occasion.is_for_builder && run->hidden_began > 0 && !delay_answer(run->hidden_began, error))
        return false;
    if (is_concluded && !has_run)
        *error = broken_off;
    return has_run && is_concluded;
}

static int compare_checks(const void *left, const void *right) {
    const Check *one = ((const CheckRun *)left)->check;
    const Check *other = ((const CheckRun *)right)->check;
    return (one > other) - (one < other);
}

static bool take_snapshot(Sitting *sitting, const Bundle *bundles, size_t count, Snapshot *snapshot,
                          Error *error) {
    SCOPED_POOL(local);
    Stage stage;
    if (!store_hold(&sitting->ledger->store, HOLD_TO_ADD, error) ||
        !stage_open(local, sitting->order.project, false, &stage, error) ||
        !stage_snapshot(&stage, sitting->order.workspace, &sitting->ledger->store, snapshot, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!bundle_check_snapshot(&bundles[i], &snapshot->digest, error))
            return false;
    return list_files(sitting, stage.unpacked, error);
}

/* A shard that was told of this change has confirmed its passes as the ledger then demanded. */
static bool check_confirmed(const Sitting *sitting, const Bundle *bundle, const Run *run,
                            Error *error) {
    const Checks *checks = &sitting->order.project->baseline.checks;
    const RunPlan *plan = &sitting->examination->plan;
    uint64_t recorded = 0;
    bool is_confirmed = true;
    if (bundle->change && same(bundle->change, sitting->occasion.change))
        return true;
    EACH (check, run->checks)
        if (check->evidence.result == RESULT_PASS)
            is_confirmed &= rounds_of(check->check, &check->evidence.trials).passed >
                            plan->confirmations[check->check - checks->items];
    if (!is_confirmed && !bundle_find(sitting->ledger, bundle, &recorded, error))
        return false;
    if (is_confirmed || recorded > 0)
        return true;
    error_set(error,
              "this change has failed hidden checks, so their passes must be confirmed, and the "
              "bundle %s was run for another change",
              bundle->file);
    return FAIL_ADVISING(error, "Give the shards the same --change.");
}

/* A shard that ran for a principal has results that a builder may not learn. Were they recorded all
 * the same, the count of attempts would tell them. */
static void keep_due(const Sitting *sitting, Run *run) {
    const Checks *checks = &sitting->order.project->baseline.checks;
    size_t kept = 0;
    EACH (check, run->checks)
        if (sitting->examination->plan.is_due[check->check - checks->items])
            run->checks.items[kept++] = *check;
    run->checks.count = kept;
}

static bool read_runs(const Sitting *sitting, const Bundle *bundles, size_t count, Run *runs,
                      Error *error) {
    Store *store = &sitting->ledger->store;
    for (size_t i = 0; i < count; i++) {
        const Bundle *bundle = &bundles[i];
        Digest stored;
        if (!bundle_read_run(sitting->pool, bundle, &sitting->order.project->baseline, store,
                             &runs[i], error) ||
            !store_put(store, bundle->bytes.data, bundle->bytes.size, &stored, error))
            return false;
        keep_due(sitting, &runs[i]);
        if (!check_confirmed(sitting, bundle, &runs[i], error))
            return false;
    }
    return true;
}

bool examine_bundles(Pool *pool, const RunOrder *order, Occasion occasion, const Bundle *bundles,
                     size_t count, Ledger *ledger, Examination *examination, Error *error) {
    Sitting sitting = {.pool = pool,
                       .order = *order,
                       .occasion = occasion,
                       .ledger = ledger,
                       .examination = examination};
    Run *runs = pool_alloc(pool, count, sizeof(Run));
    Run all = {0};
    *examination = (Examination){.change = occasion.change, .delivers = occasion.delivers};
    if (!take_snapshot(&sitting, bundles, count, &all.snapshot, error) ||
        !unrecorded_flush(ledger, error) || !make_plan(&sitting, &all.snapshot.digest, error) ||
        !bundles_check_announced(ledger, bundles, count, error) ||
        !read_runs(&sitting, bundles, count, runs, error))
        return FAIL_OPENLY(error);
    /* Failures first, so that no gate ever sees a retry's pass without them. */
    for (size_t turn = 0; turn < 2 * count; turn++) {
        Run *run = &runs[turn % count];
        if (run_has_failure(run) != (turn < count))
            continue;
        run->snapshot = all.snapshot;
        sitting.bundle = &bundles[turn % count];
        examination->run = *run;
        if (!record(&sitting, error))
            return false;
        if (!setup_failure(&all.steps))
            all.steps = run->steps;
        EACH (check, run->checks)
            VEC_PUSH(pool, &all.checks, *check);
    }
    VEC_SORT(&all.checks, compare_checks);
    ledger_close(ledger);
    examination->run = all;
    return true;
}
