#include "examiner/record/collect.h"

#include "examiner/record/verify_context.h"

static int compare_checks(const void *left, const void *right) {
    const Check *one = ((const CheckRun *)left)->check;
    const Check *other = ((const CheckRun *)right)->check;
    return (one > other) - (one < other);
}

static bool take_snapshot(VerifyContext *context, const Bundle *bundles, size_t count,
                          Snapshot *snapshot, Error *error) {
    SCOPED_POOL(local);
    Stage stage;
    if (!store_hold(&context->ledger->store, HOLD_TO_ADD, error))
        return false;
    if (!stage_open(local, context->options.project, false, &stage, error))
        return false;
    if (!stage_snapshot(&stage, context->options.workspace, &context->ledger->store, snapshot,
                        error))
        return false;

    for (size_t i = 0; i < count; i++)
        if (!bundle_check_snapshot(&bundles[i], &snapshot->digest, error))
            return false;
    return verify_list_files(context, stage.unpacked, error);
}

/* A shard that was told of this change has confirmed its passes as the ledger then demanded. */
static bool has_confirmed_passes(const VerifyContext *context, const Run *run) {
    const Checks *checks = &context->options.project->baseline.checks;
    const RunPlan *plan = &context->examination->plan;
    EACH (check, run->checks) {
        if (check->evidence.result != RESULT_PASS)
            continue;
        const Rounds rounds = rounds_of(check->check, &check->evidence.trials);
        if (rounds.passed <= plan->confirmations[check->check - checks->items])
            return false;
    }
    return true;
}

/* After a change has failed a hidden check, a pass must be confirmed by further rounds. Refuses a
 * bundle that avoided those rounds by running under the name of another change. */
static bool check_confirmed(const VerifyContext *context, const Bundle *bundle, const Run *run,
                            Error *error) {
    /* A shard that was given this change has run as many rounds as the ledger then demanded. */
    if (bundle->change && same(bundle->change, context->run_context.change))
        return true;
    if (has_confirmed_passes(context, run))
        return true;

    uint64_t recorded_in = 0;
    if (!bundle_find(context->ledger, bundle, &recorded_in, error))
        return false;
    if (recorded_in > 0)
        return true;

    error_set(error,
              "this change has failed hidden checks, so their passes must be confirmed, and the "
              "bundle %s was run for another change",
              bundle->file);
    return FAIL_ADVISING(error, "Give the shards the same --change.");
}

/* A shard that ran for a principal can have results that a builder may not learn. If we recorded
 * them, the builder could infer them from the count of attempts. */
static void drop_checks_not_due(const VerifyContext *context, Run *run) {
    const Checks *checks = &context->options.project->baseline.checks;
    size_t kept = 0;
    EACH (check, run->checks)
        if (context->examination->plan.is_due[check->check - checks->items])
            run->checks.items[kept++] = *check;
    run->checks.count = kept;
}

static bool read_runs(const VerifyContext *context, const Bundle *bundles, size_t count, Run *runs,
                      Error *error) {
    Store *store = &context->ledger->store;
    for (size_t i = 0; i < count; i++) {
        const Bundle *bundle = &bundles[i];
        Digest stored;
        if (!bundle_read_run(context->pool, bundle, &context->options.project->baseline, store,
                             &runs[i], error))
            return false;
        if (!store_put(store, bundle->bytes.data, bundle->bytes.size, &stored, error))
            return false;
        drop_checks_not_due(context, &runs[i]);
        if (!check_confirmed(context, bundle, &runs[i], error))
            return false;
    }
    return true;
}

/* Records one bundle's run, and adds its results to `all`. */
static bool record_run(VerifyContext *context, const Bundle *bundle, Run *run, Run *all,
                       Error *error) {
    run->snapshot = all->snapshot;
    context->bundle = bundle;
    context->examination->run = *run;
    if (!verify_record(context, error))
        return false;

    if (!setup_failure(&all->steps))
        all->steps = run->steps;
    EACH (check, run->checks)
        VEC_PUSH(context->pool, &all->checks, *check);
    return true;
}

bool collect_bundles(Pool *pool, const RunOptions *options, RunContext run_context,
                     const Bundle *bundles, size_t count, Ledger *ledger, Examination *examination,
                     Error *error) {
    VerifyContext context = {.pool = pool,
                             .options = *options,
                             .run_context = run_context,
                             .ledger = ledger,
                             .examination = examination};
    Run *runs = pool_alloc(pool, count, sizeof(Run));
    Run all = {0};
    *examination = (Examination){.change = run_context.change, .delivers = run_context.delivers};

    if (!take_snapshot(&context, bundles, count, &all.snapshot, error))
        return FAIL_OPENLY(error);
    if (!unrecorded_flush(ledger, error))
        return FAIL_OPENLY(error);
    if (!verify_plan(&context, &all.snapshot.digest, error))
        return FAIL_OPENLY(error);
    if (!bundles_check_announced(ledger, bundles, count, error))
        return FAIL_OPENLY(error);
    if (!read_runs(&context, bundles, count, runs, error))
        return FAIL_OPENLY(error);

    EACH (promise, run_context.delivers)
        context.is_new_delivery |= !strings_has(&examination->facts.attempted_promises, *promise);

    /* Record the runs that failed first, so that no gate ever sees a retry's pass without the
     * failure before it. */
    for (size_t i = 0; i < count; i++) {
        if (!run_has_failure(&runs[i]))
            continue;
        if (!record_run(&context, &bundles[i], &runs[i], &all, error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (run_has_failure(&runs[i]))
            continue;
        if (!record_run(&context, &bundles[i], &runs[i], &all, error))
            return false;
    }

    VEC_SORT(&all.checks, compare_checks);
    ledger_close(ledger);
    examination->run = all;
    return true;
}
