#include "examiner/examine.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "examiner/archive.h"
#include "examiner/guard.h"

typedef struct {
    Pool *pool;
    RunOrder order;
    Occasion occasion;
    Ledger *ledger;
    bool is_announced; /* the attempt is on the ledger before any hidden check has run */
    json_t *listing;
    const Bundle *bundle; /* that the run is from, or NULL */
    Guard guard;
    Examination *examination;
} Sitting;

static void count_attempts(const Sitting *sitting, const Facts *facts) {
    const uint64_t most = policy_max_attempts(&sitting->order.project->baseline.policy);
    Examination *examination = sitting->examination;
    examination->attempts = conduct_attempts(&facts->conduct, sitting->occasion.change);
    examination->is_exhausted = most > 0 && examination->attempts > most;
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

/* Finds out before the run, not after it, that its evidence could not be recorded. */
static bool prepare(Sitting *sitting, Error *error) {
    const Baseline *baseline = &sitting->order.project->baseline;
    const bool is_limited =
        sitting->occasion.is_for_builder && policy_max_attempts(&baseline->policy) > 0;
    bool *chosen = pool_alloc(sitting->pool, baseline->checks.count, sizeof(bool));
    Ledger *ledger = sitting->ledger;
    const Key *key = NULL;
    const bool is_usable =
        (is_limited ? read_facts(sitting, NULL, error)
                    : ledger_open(ledger, LEDGER_WRITE, (LedgerVisitor){0}, error)) &&
        (ledger->state.count == 0 || ledger_key(ledger, ROLE_EXAMINER, &key, error));
    ledger_close(ledger);
    for (size_t i = 0; i < baseline->checks.count; i++) {
        const bool is_hidden = baseline->checks.items[i].label.hidden;
        chosen[i] = sitting->order.chosen[i] && !(is_hidden && sitting->examination->is_exhausted);
        sitting->is_announced |= is_limited && is_hidden && chosen[i];
    }
    sitting->order.chosen = chosen;
    return is_usable;
}

/* A builder that kills a run has still seen how long it took. And runs that start together must not
 * each take the last attempt. */
static bool announce(const Sitting *sitting, const Digest *snapshot, Error *error) {
    json_t *data =
        json_build("{ss ss}", "change", sitting->occasion.change, "snapshot", snapshot->text);
    SCOPED_POOL(local);
    json_own(local, data);
    unsigned tries = 0;
    bool is_announced = false;
    do
        is_announced =
            read_facts(sitting, NULL, error) &&
            (!sitting->examination->is_exhausted ||
             FAIL(error, "another run of this change has taken its last attempt; verify again")) &&
            ledger_add_note(sitting->ledger, ENTRY_ATTEMPT, json_incref(data), NULL, error);
    while (!is_announced && ledger_try_again(&tries, error));
    ledger_close(sitting->ledger);
    return is_announced;
}

static bool list_files(Sitting *sitting, const Tree *unpacked, Error *error) {
    SCOPED_POOL(local);
    Sighting base = {.is_commit = true};
    return guard_list(sitting->pool, unpacked, &sitting->listing, error) &&
           (!sitting->occasion.base ||
            (guard_list(local, sitting->occasion.base, &base.listing, error) &&
             guard_begin(&base, &sitting->ledger->store, &sitting->guard.base, error)));
}

static bool on_snapshot(void *context, const Digest *snapshot, const Tree *unpacked, Error *error) {
    Sitting *sitting = context;
    return ((!guard_is_needed(&sitting->order.project->baseline) ||
             list_files(sitting, unpacked, error)) &&
            (!sitting->is_announced || announce(sitting, snapshot, error))) ||
           FAIL_OPENLY(error);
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

static bool is_unchanged(const Examination *examination) {
    EACH (run, examination->run.checks)
        if (!facts_history(&examination->facts, &run->check->label.digest))
            return false;
    return examination->facts.histories.count > 0;
}

static bool seal(Pool *pool, const CheckRun *check, const Key *key, Store *store,
                 Verification *verification, Error *error) {
    SCOPED_POOL(local);
    Evidence named = check->evidence;
    const Evidence *evidence = &named;
    named.commit = verification->into ? NULL : verification->commit;
    const Buf envelope = evidence_seal(local, evidence, &verification->snapshot, key);
    Finding finding = {.check = evidence->check->id,
                       .check_digest = evidence->check->digest,
                       .result = evidence->result,
                       .cause = evidence->cause,
                       .isolation = evidence->isolation};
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
    Verification verification = {.snapshot = run->snapshot.digest,
                                 .baseline = baseline->digest,
                                 .guard = sitting->guard,
                                 .commit = run->snapshot.tree->commit,
                                 .into = run->snapshot.tree->into,
                                 .origin = sitting->bundle ? sitting->bundle->origin
                                                           : (Origin){.time = 0},
                                 .change = sitting->occasion.change};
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
    examination->is_unchanged = is_unchanged(examination);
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
    EACH (finding, verification.findings)
        finding_stamp(finding, &entry, &verification.origin);
    facts_add_verification(sitting->pool, &examination->facts, &verification);
    conduct_add_verification(sitting->pool, &examination->facts.conduct, entry.seq, &verification);
    count_attempts(sitting, &examination->facts);
    return true;
}

static bool record(const Sitting *sitting, Error *error) {
    unsigned tries = 0;
    while (!try_to_record(sitting, error))
        if (!ledger_try_again(&tries, error))
            return false;
    ledger_close(sitting->ledger);
    return true;
}

bool examine(Pool *pool, const RunOrder *order, Occasion occasion, Ledger *ledger,
             Examination *examination, Error *error) {
    Sitting sitting = {.pool = pool,
                       .order = *order,
                       .occasion = occasion,
                       .ledger = ledger,
                       .examination = examination};
    sitting.order.on_snapshot = on_snapshot;
    sitting.order.context = &sitting;
    *examination = (Examination){.change = occasion.change};
    if (!prepare(&sitting, error) || !store_hold(&ledger->store, HOLD_TO_ADD, error))
        return FAIL_OPENLY(error);
    Error broken_off;
    const bool ran =
        run_checks(pool, &sitting.order, &ledger->store, &examination->run, &broken_off);
    SCOPED_POOL(local);
    ledger->is_insistent = run_has_failure(&examination->run);
    if (ledger->is_insistent)
        interrupt_postpone(local);
    if ((ran || ledger->is_insistent) && !record(&sitting, error))
        return false;
    if (!ran)
        *error = broken_off;
    return ran;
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
    return on_snapshot(sitting, &snapshot->digest, stage.unpacked, error);
}

/* A shard cannot know that its change has no attempt left. Were its hidden results recorded all the
 * same, the count of attempts would tell them. */
static bool read_runs(const Sitting *sitting, const Bundle *bundles, size_t count, Run *runs,
                      Error *error) {
    const bool is_read = !sitting->occasion.is_for_builder || read_facts(sitting, NULL, error);
    ledger_close(sitting->ledger);
    for (size_t i = 0; is_read && i < count; i++) {
        Digest stored;
        size_t kept = 0;
        if (!bundle_read_run(sitting->pool, &bundles[i], &sitting->order.project->baseline,
                             &sitting->ledger->store, &runs[i], error) ||
            !store_put(&sitting->ledger->store, bundles[i].bytes.data, bundles[i].bytes.size,
                       &stored, error))
            return false;
        EACH (check, runs[i].checks)
            if (!(check->check->label.hidden && sitting->examination->is_exhausted))
                runs[i].checks.items[kept++] = *check;
        runs[i].checks.count = kept;
    }
    return is_read;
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
    *examination = (Examination){.change = occasion.change};
    if (!take_snapshot(&sitting, bundles, count, &all.snapshot, error) ||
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
    examination->run = all;
    examination->is_unchanged = false;
    return true;
}
