#include "examiner/examine.h"

#include "base/clock.h"
#include "examiner/archive.h"

/* Finds out before the run, not after it, that its evidence could not be recorded. */
static bool check_ledger(Ledger *ledger, Error *error) {
    const Key *key = NULL;
    const bool is_usable =
        ledger_open(ledger, LEDGER_WRITE, (LedgerVisitor){0}, error) &&
        (ledger->state.count == 0 || ledger_key(ledger, ROLE_EXAMINER, &key, error));
    ledger_close(ledger);
    return is_usable;
}

static bool any_stands(const Run *run) {
    EACH (check, run->checks)
        if (check->is_done && result_stands(check->evidence.result, check->evidence.cause))
            return true;
    return false;
}

static bool seal(Pool *pool, const CheckRun *check, const Key *key, Store *store,
                 Verification *verification, Error *error) {
    SCOPED_POOL(local);
    Evidence named = check->evidence;
    const Evidence *evidence = &named;
    named.commit = verification->commit;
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

static bool record(Pool *pool, const Baseline *baseline, Ledger *ledger, Examination *examination,
                   Error *error) {
    SCOPED_POOL(local);
    const Run *run = &examination->run;
    Verification verification = {.snapshot = run->snapshot.digest,
                                 .baseline = baseline->digest,
                                 .commit = run->snapshot.tree->commit};
    const Key *key = NULL;
    if (!facts_read(pool, ledger, LEDGER_WRITE, &verification.snapshot, &examination->facts,
                    error) ||
        !ledger_key(ledger, ROLE_EXAMINER, &key, error))
        return false;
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
    ledger_close(ledger);
    examination->entry = entry.seq;
    EACH (finding, verification.findings) {
        finding->seq = entry.seq;
        finding->time = entry.time;
        finding->key = entry.key;
    }
    facts_add_verification(pool, &examination->facts, &verification);
    return true;
}

bool examine(Pool *pool, const RunOrder *order, Ledger *ledger, Examination *examination,
             Error *error) {
    *examination = (Examination){0};
    if (!check_ledger(ledger, error) || !store_hold(&ledger->store, HOLD_TO_ADD, error))
        return FAIL_OPENLY(error);
    Error broken_off;
    const bool ran = run_checks(pool, order, &ledger->store, &examination->run, &broken_off);
    ledger->is_insistent = any_stands(&examination->run);
    if ((ran || ledger->is_insistent) &&
        !record(pool, &order->project->baseline, ledger, examination, error))
        return false;
    if (!ran)
        *error = broken_off;
    return ran;
}
