#include "cli/shared/gate_request.h"

#include "base/text.h"
#include "cli/shared/pinning.h"
#include "cli/shared/risk.h"
#include "gatekeeper/gate.h"

bool gate_request_builder(const Session *session, const char **builder, Error *error) {
    *builder = runs_of(&session->facts, session->change)->builder;
    if (!call_has(session->call, OPTION_AS))
        return true;

    *builder = call_option(session->call, OPTION_AS, NULL);
    if (!is_identifier(*builder))
        return FAIL(error, "--as takes a name (" IDENTIFIER_RULE ")");
    return true;
}

/* Adds the landing: the pending promises that were delivered by warrants on which the snapshot
 * builds. It is left out if there are none and this change delivers none either. */
static void add_landing(const Session *session, Request *request) {
    Pool *pool = session->call->pool;
    Strings pending = {0};
    bool delivers_any = false;
    EACH (promise, session->project.baseline.policy.pending)
        if (!strings_has(&session->facts.delivered, *promise)) {
            VEC_PUSH(pool, &pending, *promise);
            delivers_any |= strings_has(&request->delivers, *promise);
        }

    if (!session->facts.lineage)
        return;
    const PromiseLanding landing = delivered_promises_landing(pool, &session->facts, &pending);
    if (delivers_any || landing.promises.count > 0)
        request->landing = landing;
}

/* The builder that has earned a warrant with a snapshot answers for the snapshot at later gates
 * too, unless this call names a builder itself, by --as or from within a run. */
static void inherit_builder(const Call *call, const LatestWarrants *warrants, Request *request) {
    const Entry *earlier = warrants->own.seq > 0 ? &warrants->own : &warrants->same_snapshot;
    const char *earlier_builder = json_string_value(json_object_get(earlier->data, "builder"));
    const bool is_named_by_call =
        request->builder && (call_has(call, OPTION_AS) || call_has(call, OPTION_RUN));
    if (!earlier_builder || is_named_by_call)
        return;
    request->builder = earlier_builder;
    request->harness = json_string_value(json_object_get(earlier->data, "harness"));
}

bool gate_request_make(const Session *session, const Gate *gate, Request *request, Strings *paths,
                       Error *error) {
    const Call *call = session->call;
    const Policy *policy = &session->project.baseline.policy;

    *request = (Request){.gate = gate,
                         .delivers = call->options[OPTION_DELIVERS],
                         .left_out = session->tree->left_out,
                         .commit = session->tree->commit,
                         .into = session->tree->into,
                         .change = session->change,
                         .now = ledger_now(session->ledger),
                         .lag = ledger_clock_lag(session->ledger)};
    pinning_request(session, request);
    add_landing(session, request);

    if (!gate_request_builder(session, &request->builder, error))
        return FAIL_OPENLY(error);
    const ChangeRuns *runs = runs_of(&session->facts, session->change);
    if (runs->builder && same(runs->builder, request->builder))
        request->harness = runs->harness;

    /* Only classes of risk and track records need the earlier warrants. */
    if (policy->risk.count == 0 && !policy->extra_values[EXTRA_OUTCOMES])
        return true;
    LatestWarrants warrants;
    if (!latest_warrants_read(call->pool, session->ledger, gate->name, &session->snapshot.digest,
                              &warrants, error))
        return FAIL_OPENLY(error);
    inherit_builder(call, &warrants, request);

    if (policy->risk.count == 0)
        return true;
    Strings unwanted = {0};
    return risk_assess(session, gate, &warrants, &request->risk, paths ? paths : &unwanted, error);
}

bool gate_request_decide_all(const Session *session, const Decision **decisions, Error *error) {
    Pool *pool = session->call->pool;
    const Baseline *baseline = &session->project.baseline;
    const Gates *gates = &baseline->policy.gates;
    Decision *made = pool_alloc(pool, gates->count, sizeof(Decision));
    for (size_t i = 0; i < gates->count; i++) {
        Request request;
        if (!gate_request_make(session, &gates->items[i], &request, NULL, error))
            return false;
        made[i] = gate_decide(pool, baseline, &session->facts, &request);
    }
    *decisions = made;
    return true;
}
