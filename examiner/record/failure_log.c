#include "examiner/record/failure_log.h"

#include "examiner/record/baseline_store.h"
#include "ledger/check_output.h"

FailureLog failure_log_start(Pool *pool, Ledger *ledger, const Baseline *baseline) {
    return (FailureLog){.pool = pool,
                        .ledger = ledger,
                        .baseline = baseline,
                        .decided = pool_alloc(pool, baseline->checks.count, sizeof(Unrecorded)),
                        .undecided = pool_alloc(pool, baseline->checks.count, sizeof(Unrecorded))};
}

static bool keep(const FailureLog *failures, const Verification *about, const Evidence *begun,
                 const Series *series, Unrecorded *kept, Error *error) {
    SCOPED_POOL(local);
    Store *store = &failures->ledger->store;
    Evidence evidence = *begun;
    Buf output = buf_new(local);
    series_describe(series, &evidence);
    evidence.commit = about->into ? NULL : about->commit;
    buf_add(&output, series->output.data, series->output.size);
    if (!series_is_decided(series))
        job_io_add_word(&output, "the run ended before other trials had made up for this one");
    return output_put(store, &series->check->label, &output, &evidence.output, error) &&
           baseline_store_baseline(store, failures->baseline, error) &&
           unrecorded_keep(failures->pool, store, about, &evidence, kept, error);
}

/* A machine with a remote may be thrown away with its files. If the remote is out of reach the
 * other checks go on, and the end of the run tries again. */
static void push_at_once(Ledger *ledger) {
    Error postponed;
    const bool is_pushed = ledger->remote && unrecorded_flush(ledger, &postponed);
    (void)is_pushed;
}

bool failure_log_follow(FailureLog *failures, const Verification *about, const Evidence *begun,
                        const Series *series, Error *error) {
    const ptrdiff_t place = series->check - failures->baseline->checks.items;
    Unrecorded *undecided = &failures->undecided[place];
    Unrecorded *decided = &failures->decided[place];
    if (series->rounds.failures == 0)
        return unrecorded_withdraw(undecided, error);
    if (!result_stands(series->outcome.result, series->outcome.cause))
        return true;
    /* Else each run that is broken off would renew the check's allowance of failed trials. */
    const bool may_be_flaky_on_base =
        !series->check->label.hidden && series->against_base.suspects.count > 0;
    if (!series_is_decided(series) || may_be_flaky_on_base)
        return undecided->path || keep(failures, about, begun, series, undecided, error);

    if (!keep(failures, about, begun, series, decided, error))
        return false;
    unrecorded_release(decided);
    if (!unrecorded_withdraw(undecided, error))
        return false;
    push_at_once(failures->ledger);
    return true;
}

bool failure_log_forget(FailureLog *failures, Error *error) {
    for (size_t i = 0; i < failures->baseline->checks.count; i++)
        if (!unrecorded_withdraw(&failures->decided[i], error) ||
            !unrecorded_withdraw(&failures->undecided[i], error))
            return false;
    return true;
}

bool failure_log_finish(FailureLog *failures, Error *error) {
    for (size_t i = 0; i < failures->baseline->checks.count; i++)
        unrecorded_release(&failures->undecided[i]);
    return unrecorded_flush(failures->ledger, error);
}
