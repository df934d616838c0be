#include "cli/shared/gate_request.h"

#include "base/text.h"
#include "cli/shared/pinning.h"
#include "cli/shared/risk.h"
#include "gatekeeper/gate.h"

bool request_builder(const Session *session, const char **builder, Error *error) {
    *builder =
        call_option(session->call, OPTION_AS, runs_of(&session->facts, session->change)->builder);
    return !call_has(session->call, OPTION_AS) || is_identifier(*builder) ||
           FAIL(error, "--as takes a name (" IDENTIFIER_RULE ")");
}

/* A decision that has no pending promise to pass on records no landing. */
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
    const PromiseLanding landing = landings_find(pool, &session->facts, &pending);
    if (delivers_any || landing.promises.count > 0)
        request->landing = landing;
}

bool request_make(const Session *session, const Gate *gate, Request *request, Strings *paths,
                  Error *error) {
    const Call *call = session->call;
    const Policy *policy = &session->project.baseline.policy;
    const ChangeRuns *record = runs_of(&session->facts, session->change);
    Strings unwanted = {0};
    LatestWarrants earned;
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
    if (!request_builder(session, &request->builder, error))
        return FAIL_OPENLY(error);
    if (record->builder && same(record->builder, request->builder))
        request->harness = record->harness;
    /* Only classes of risk and track records ask who has built the code. */
    if (policy->risk.count == 0 && !policy->extra_values[EXTRA_OUTCOMES])
        return true;
    if (!latest_warrants_read(call->pool, session->ledger, gate->name, &session->snapshot.digest,
                              &earned, error))
        return FAIL_OPENLY(error);
    /* Whoever has earned a gate with a snapshot answers for it, wherever it is asked for next. */
    const json_t *earlier = earned.own.seq > 0 ? earned.own.data : earned.same_snapshot.data;
    const char *named = json_string_value(json_object_get(earlier, "builder"));
    if (named && !(request->builder && (call_has(call, OPTION_AS) || call_has(call, OPTION_RUN)))) {
        request->builder = named;
        request->harness = json_string_value(json_object_get(earlier, "harness"));
    }
    return policy->risk.count == 0 ||
           risk_assess(session, gate, &earned, &request->risk, paths ? paths : &unwanted, error);
}

bool request_decide_all(const Session *session, const Decision **decisions, Error *error) {
    Pool *pool = session->call->pool;
    const Baseline *baseline = &session->project.baseline;
    const Gates *gates = &baseline->policy.gates;
    Decision *made = pool_alloc(pool, gates->count, sizeof(Decision));
    for (size_t i = 0; i < gates->count; i++) {
        Request request;
        if (!request_make(session, &gates->items[i], &request, NULL, error))
            return false;
        made[i] = gate_decide(pool, baseline, &session->facts, &request);
    }
    *decisions = made;
    return true;
}
