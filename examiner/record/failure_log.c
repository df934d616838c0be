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

static bool save_failure(const FailureLog *failures, const Verification *about,
                         const Evidence *begun, const Series *series, Unrecorded *saved,
                         Error *error) {
    SCOPED_POOL(local);
    Store *store = &failures->ledger->store;
    Evidence evidence = *begun;
    Buf output = buf_new(local);
    series_describe(series, &evidence);
    evidence.commit = about->into ? NULL : about->commit;
    buf_add(&output, series->output.data, series->output.size);
    if (!series_is_decided(series))
        job_io_add_note(&output, "the run ended before other trials had made up for this one");

    if (!output_put(store, &series->check->label, &output, &evidence.output, error))
        return false;
    if (!baseline_store_baseline(store, failures->baseline, error))
        return false;
    return unrecorded_keep(failures->pool, store, about, &evidence, saved, error);
}

/* A machine whose ledger has a remote may be thrown away with its files, so its failures are pushed
 * at once. If the remote is out of reach, the other checks go on and failure_log_finish retries. */
static void push_at_once(Ledger *ledger) {
    if (!ledger->remote)
        return;
    Error postponed;
    const bool is_pushed = unrecorded_flush(ledger, &postponed);
    (void)is_pushed;
}

bool failure_log_follow(FailureLog *failures, const Verification *about, const Evidence *begun,
                        const Series *series, Error *error) {
    const ptrdiff_t index = series->check - failures->baseline->checks.items;
    Unrecorded *undecided = &failures->undecided[index];
    Unrecorded *decided = &failures->decided[index];
    if (series->rounds.failures == 0)
        return unrecorded_withdraw(undecided, error);
    if (!result_stands(series->outcome.result, series->outcome.cause))
        return true;

    /* A failed trial is saved even while the check may yet pass. Otherwise, breaking off a run
     * would renew the check's allowance of failed trials. */
    const bool may_be_flaky_on_base =
        !series->check->label.hidden && series->against_base.suspects.count > 0;
    if (!series_is_decided(series) || may_be_flaky_on_base) {
        const bool is_saved_already = undecided->path != NULL;
        if (is_saved_already)
            return true;
        return save_failure(failures, about, begun, series, undecided, error);
    }

    /* Save the final failure before withdrawing the provisional one, so that there is no moment
     * with neither on disk. */
    if (!save_failure(failures, about, begun, series, decided, error))
        return false;
    unrecorded_release(decided);
    if (!unrecorded_withdraw(undecided, error))
        return false;
    push_at_once(failures->ledger);
    return true;
}

bool failure_log_forget(FailureLog *failures, Error *error) {
    for (size_t i = 0; i < failures->baseline->checks.count; i++) {
        if (!unrecorded_withdraw(&failures->decided[i], error))
            return false;
        if (!unrecorded_withdraw(&failures->undecided[i], error))
            return false;
    }
    return true;
}

bool failure_log_finish(FailureLog *failures, Error *error) {
    for (size_t i = 0; i < failures->baseline->checks.count; i++)
        unrecorded_release(&failures->undecided[i]);
    return unrecorded_flush(failures->ledger, error);
}
