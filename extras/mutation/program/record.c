#include "extras/mutation/program/record.h"

#include "examiner/record/baseline_store.h"
#include "extras/mutation/program/mutate_view.h"
#include "extras/mutation/program/shard_result.h"
#include "gatekeeper/fact_gathering.h"

static bool store_details(Session *session, Mutation *mutation, Error *error) {
    json_t *mutants = json_build("[]");
    EACH (mutant, mutation->mutants)
        json_push(mutants, mutant_json(mutant));
    const Buf details =
        json_canonical(session->call->pool, json_build("{so so}", "mutants", mutants, "left_out",
                                                       json_strings(&mutation->left_out)));
    Store *store = &session->ledger->store;
    if (!store_put(store, details.data, details.size, &mutation->record.details, error))
        return false;
    return baseline_store_baseline(store, &session->project.baseline, error);
}

static const MutationRun *collected_before(const Facts *facts, const MutationRun *run) {
    EACH (earlier, *mutation_runs(facts)) {
        size_t shared = 0;
        EACH (bundle, run->bundles)
            shared += digests_has(&earlier->bundles, bundle);
        if (shared > 0 && shared == run->bundles.count)
            return earlier;
    }
    return NULL;
}

static bool append(Session *session, MutationRun *run, Error *error) {
    if (!session_read(session, LEDGER_WRITE, error))
        return false;

    /* Collecting the same bundles again records nothing new. */
    const MutationRun *earlier = collected_before(&session->facts, run);
    if (earlier) {
        run->stamp = earlier->stamp;
        ledger_close(session->ledger);
        return true;
    }
    Entry entry = {.type = ENTRY_MUTATION, .data = mutation_run_json(run)};
    if (!session_record(session, ROLE_EXAMINER, &entry, error))
        return false;
    run->stamp = stamp_of(&entry);
    if (!facts_add(session->call->pool, &session->facts, &entry))
        die("an entry that was just written is malformed");
    return true;
}

bool mutation_record(Session *session, Mutation *mutation, Error *error) {
    Call *call = session->call;
    const Baseline *baseline = &session->project.baseline;
    session->snapshot = mutation->original.snapshot;
    if (!store_details(session, mutation, error))
        return false;
    for (unsigned tries = 0; !append(session, &mutation->record, error);)
        if (!ledger_try_again(&tries, error))
            return false;
    const MutationRun *standing = standing_mutation(&session->facts, &baseline->digest);
    if (call->wants_json)
        out_json(&call->out, mutation_json(baseline, mutation, standing));
    else
        mutation_print(&call->out, baseline, mutation, standing);
    call->says_yes = mutation->record.mutants > 0;
    return true;
}

bool mutation_collect(Session *session, const Bundle *bundles, size_t count, Error *error) {
    Mutation mutation;
    Digest stored;
    if (!shard_results_join(session->call->pool, bundles, count, &session->project.baseline,
                            &mutation, error))
        return false;
    if (!session_snapshot(session, error))
        return false;
    for (const Bundle *bundle = bundles; bundle < bundles + count; bundle++) {
        if (!bundle_check_snapshot(bundle, &session->snapshot.digest, error))
            return false;
        if (!store_put(&session->ledger->store, bundle->bytes.data, bundle->bytes.size, &stored,
                       error))
            return false;
    }
    mutation.original.snapshot = session->snapshot;
    return mutation_record(session, &mutation, error);
}
