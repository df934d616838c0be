#include "cli/request.h"

#include "base/clock.h"
#include "base/text.h"
#include "examiner/source/packed.h"
#include "examiner/source/source.h"
#include "gatekeeper/gate.h"
#include "ledger/earned.h"
#include "policy/stakes.h"

static bool list_tree(Pool *pool, const Tree *tree, json_t **listing, Digest *digest,
                      Error *error) {
    Snapshot snapshot;
    *listing = json_own(pool, json_build("{}"));
    if (!snapshot_take(tree, (SnapshotCopies){.listing = *listing}, &snapshot, error))
        return false;
    *digest = snapshot.digest;
    return true;
}

/* A warrant from before there were classes has no listing, but this machine may have its files. */
static bool list_earned(Pool *pool, const Session *session, const Entry *warrant, json_t **listing,
                        Digest *digest, Error *error) {
    const Store *store = &session->ledger->store;
    const Tree *tree = NULL;
    Digest stored;
    if (!json_get_digest(warrant->data, "snapshot", digest))
        return FAIL(error, "its data is malformed");
    if (json_get_digest(warrant->data, "listing", &stored))
        return store_get_json(pool, store, &stored, listing, error);
    return packed_list_stored(pool, store, digest, session->project.cache.real, &tree, error) &&
           list_tree(pool, tree, listing, &stored, error);
}

/* A snapshot keeps the classes in which it has earned the gate, or asking twice would shed them.
 * False if the policy no longer has one of them. */
static bool keep_classes(Pool *pool, const RiskClasses *classes, const Entry *own, Risk *risk) {
    Strings names = {0};
    size_t known = 0;
    const json_t *earlier = json_object_get(own->data, "risk");
    if (earlier && !json_get_strings(pool, earlier, "classes", &names))
        return false;
    EACH (class, *classes)
        if (strings_has(&names, class->name)) {
            VEC_PUSH(pool, &risk->classes, class->name);
            known++;
        }
    return known == names.count;
}

/* Where it cannot be told what was deleted, every class counts. */
static bool assess(const Session *session, const Earned *earned, Risk *risk, Strings *paths,
                   Error *error) {
    SCOPED_POOL(local);
    const Call *call = session->call;
    const char *target =
        session->tree->into ? session->tree->into : call_option(call, OPTION_MERGE_INTO, NULL);
    const Source base = {session->workspace, call_option(call, OPTION_BASE, target),
                         call_has(call, OPTION_NO_SANDBOX), NULL};
    const Tree *tree = NULL;
    json_t *before = NULL;
    bool is_known = base.rev || earned->latest.seq == 0;
    Error lost;
    if (base.rev && !(source_list(local, &session->project, base, &tree, error) &&
                      list_tree(local, tree, &before, &risk->base, error)))
        return FAIL_OPENLY(error);
    if (!base.rev && earned->base.seq > 0)
        is_known = list_earned(local, session, &earned->base, &before, &risk->base, &lost);
    if (!is_known)
        risk->base = (Digest){""};
    const Strings differences =
        listing_differences(local, is_known ? before : NULL, session->listing);
    EACH (path, differences)
        VEC_PUSH(call->pool, paths, text_percent_decode(call->pool, *path));
    risk->changed = paths->count;
    const RiskClasses *classes = &session->project.baseline.policy.risk;
    risk->classes = risk_classify(call->pool, classes, paths);
    is_known = is_known && (base.rev || keep_classes(call->pool, classes, &earned->own, risk));
    for (size_t i = 0; !is_known && i < classes->count; i++)
        VEC_PUSH(call->pool, &risk->classes, classes->items[i].name);
    return true;
}

bool request_builder(const Session *session, const char **builder, Error *error) {
    *builder = call_option(session->call, OPTION_AS,
                           conduct_of(&session->facts.conduct, session->change)->builder);
    return !call_has(session->call, OPTION_AS) || is_identifier(*builder) ||
           FAIL(error, "--as takes a name (" IDENTIFIER_RULE ")");
}

bool request_make(const Session *session, const Gate *gate, Request *request, Strings *paths,
                  Error *error) {
    const Call *call = session->call;
    const Policy *policy = &session->project.baseline.policy;
    const ChangeRecord *record = conduct_of(&session->facts.conduct, session->change);
    Strings unwanted = {0};
    Earned earned;
    *request = (Request){.gate = gate,
                         .delivers = call->options[OPTION_DELIVERS],
                         .left_out = session->tree->left_out,
                         .commit = session->tree->commit,
                         .into = session->tree->into,
                         .change = session->change,
                         .now = clock_now()};
    if (!request_builder(session, &request->builder, error))
        return FAIL_OPENLY(error);
    if (record->builder && same(record->builder, request->builder))
        request->harness = record->harness;
    if (policy->risk.count + policy->probes.count == 0)
        return true;
    if (!earned_read(call->pool, session->ledger, gate->name, &session->snapshot.digest, &earned,
                     error))
        return FAIL_OPENLY(error);
    /* A release is asked for elsewhere than its merge was. */
    if (!request->builder) {
        request->builder = json_string_value(json_object_get(earned.same_snapshot.data, "builder"));
        request->harness = json_string_value(json_object_get(earned.same_snapshot.data, "harness"));
    }
    return policy->risk.count == 0 ||
           assess(session, &earned, &request->risk, paths ? paths : &unwanted, error);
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
