/* `warrant gate`: decides whether a snapshot may pass a gate, records the decision, and only then
 * exports or deploys the snapshot. */
#include "gatekeeper/gate.h"
#include "cli/shared/gate_request.h"
#include "cli/shared/pinning.h"
#include "cli/shared/release.h"
#include "examiner/record/baseline_store.h"
#include "gatekeeper/decision_entry.h"
#include "report/gate.h"

#include <inttypes.h>
#include <unistd.h>

/* A snapshot that is let through must be in the store. It is missing if `gc` has removed it, or if
 * it was never verified. */
static bool store_snapshot(const Session *session, Error *error) {
    Store *store = &session->ledger->store;
    if (chunks_has(store, &session->snapshot.digest))
        return true;

    Snapshot stored;
    if (!snapshot_take(session->tree, (SnapshotCopies){.store = store}, &stored, error))
        return false;
    /* The workspace has been read a second time, and the builder may have changed it since. */
    if (!digest_equal(&stored.digest, &session->snapshot.digest))
        return FAIL(error, "%s changed while it was being read", session->tree->path);
    return true;
}

/* The base of the pinned tests must be in the store too. It is missing if only a shard had it, or
 * if `gc` has removed it. pin_options_make stores the base; its result is not needed here. */
static bool store_base(const Session *session, Error *error) {
    const RunOptions run_options = {.project = &session->project,
                                    .is_bare = call_has(session->call, OPTION_NO_SANDBOX)};
    PinOptions options;
    return pin_options_make(session->call->pool, &run_options, pinning_origin(session),
                            &session->facts, &session->ledger->store, &options, error);
}

/* Stores the list of the snapshot's files. The risk of the next change is measured against this
 * listing, also on machines that lack the snapshot. */
static bool store_listing(const Session *session, Digest *digest, Error *error) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, json_incref(session->listing));
    return store_put(&session->ledger->store, bytes.data, bytes.size, digest, error);
}

/* Stores all that the decision's entry refers to. `listing` stays empty if none is stored. */
static bool store_objects(const Session *session, Verdict verdict, Digest *listing, Error *error) {
    const bool needs_listing = verdict == VERDICT_GRANTED && session->listing;
    if (needs_listing && !store_listing(session, listing, error))
        return false;
    if (!baseline_store_baseline(&session->ledger->store, &session->project.baseline, error))
        return false;
    if (verdict == VERDICT_DENIED)
        return true;

    if (!store_snapshot(session, error))
        return false;
    return store_base(session, error);
}

/* Appends the decision to the ledger, and closes the ledger. */
static bool record_decision(Session *session, const Decision *decision, uint64_t *seq,
                            Error *error) {
    /* Objects come first, so that no entry refers to something that is not stored. */
    Digest listing = {""};
    if (!store_objects(session, decision->verdict, &listing, error))
        return FAIL_OPENLY(error);

    Entry entry = {.type = decision_entry_type(decision),
                   .time = decision->request.now,
                   .data = decision_json(decision)};
    if (listing.text[0] != '\0')
        json_put(entry.data, "listing", json_string(listing.text));
    if (entry.type == ENTRY_WARRANT && call_has(session->call, OPTION_EXEC))
        json_put(entry.data, "deploys", json_true());
    if (!session_record(session, ROLE_GATEKEEPER, &entry, error))
        return false;
    *seq = entry.seq;
    return true;
}

static bool export_snapshot(const Session *session, OutputFile *export, Error *error) {
    Call *call = session->call;
    if (!release_export(session, export, error))
        return false;
    if (!call->wants_json)
        out_line(&call->out, STYLE_PLAIN, "Wrote the snapshot to %s.",
                 call_option(call, OPTION_EXPORT, ""));
    return true;
}

/* Runs the command of --exec. The answer is yes only if that command runs and ends with 0. */
static bool deploy_snapshot(const Session *session, const GateResult *result, uint64_t warrant_seq,
                            json_t *json, Error *error) {
    Call *call = session->call;
    Out *out = &call->out;
    call->says_yes = false;
    if (!result->may_deploy) {
        if (!call->wants_json)
            out_line(out, STYLE_BAD,
                     "The command was not run, since that takes a warrant. --export gives the "
                     "snapshot.");
        return true;
    }

    /* The verdict is still in our buffer, and must appear before the command's own output. */
    if (!fd_write(STDOUT_FILENO, out->text.data, out->text.size))
        return FAIL_ERRNO(error, "cannot write to standard output");
    buf_set_size(&out->text, 0);

    Deployment deployment;
    if (!release_deploy(session, warrant_seq, &deployment, error))
        return false;
    call->says_yes = deployment.status == 0;
    json_put(json, "deployment",
             json_build("{so si}", "entry", json_count(deployment.entry), "exit_status",
                        deployment.status));
    if (!call->wants_json)
        out_line(out, call->says_yes ? STYLE_GOOD : STYLE_BAD,
                 "The command ended with status %d. Recorded as entry %" PRIu64 ".",
                 deployment.status, deployment.entry);
    return true;
}

/* Gathers all that the decision rests on. `export` gets the file of --export, or NULL. */
static bool prepare_decision(Call *call, Session *session, Request *request, OutputFile **export,
                             Error *error) {
    const bool is_dry_run = call_has(call, OPTION_DRY_RUN);
    const Gate *gate = NULL;
    if (!session_open(call, LOAD_ALL, session, error))
        return false;
    if (!policy_require_gate(&session->project.baseline.policy, call->operands.items[0], &gate,
                             error))
        return false;
    if (!session_check_promises(session, &call->options[OPTION_DELIVERS], error))
        return false;
    if (!session_snapshot(session, error))
        return false;
    /* A mistake in --export or --exec must show before a decision is recorded. */
    if (!release_prepare(session, export, error))
        return false;

    /* The hold keeps `gc` from removing an object that the decision is about to rely on. */
    if (!is_dry_run && !store_hold(&session->ledger->store, HOLD_TO_ADD, error))
        return false;
    /* The ledger stays locked from this reading of the facts to the recording of the decision. */
    if (!session_read(session, is_dry_run ? LEDGER_READ : LEDGER_WRITE, error))
        return false;
    if (!session_check_evidence(session, NULL, error))
        return false;
    return gate_request_make(session, gate, request, NULL, error);
}

/* Prints the verdict unless JSON is wanted, and returns it as JSON in either case. */
static json_t *show_verdict(const Session *session, const GateResult *result, uint64_t seq) {
    Call *call = session->call;
    OpenGateView open =
        gate_view_open(call->pool, &session->project.baseline, &result->known, &result->told, seq);
    open.is_dry_run = call_has(call, OPTION_DRY_RUN);
    /* The whole decision names hidden checks, so a builder's view is made without it. */
    const Decision *private = call->is_for_builder ? NULL : &result->decision;
    json_t *json = json_own(call->pool, gate_view_json(&open, private));
    if (!call->wants_json)
        gate_view_print(&call->out, &open, private);
    return json;
}

bool command_gate(Call *call, Error *error) {
    const bool is_dry_run = call_has(call, OPTION_DRY_RUN);
    if (call_has(call, OPTION_RUN) && !is_dry_run)
        return FAIL(error, "--run goes with --dry-run");

    Session session;
    Request request;
    OutputFile *export = NULL;
    if (!prepare_decision(call, &session, &request, &export, error))
        return false;

    GateResult result;
    gate_answer(call->pool, &session.project.baseline, &session.facts, &request,
                call->is_for_builder, &result);
    /* Some warrants start a period that runs out by the ledger's clock. Such a warrant is refused
     * while this machine's clock is behind the ledger. */
    const bool is_granted = result.lets_through && result.decision.verdict == VERDICT_GRANTED;
    const bool needs_clock = is_granted && result.decision.needs_true_date;
    if (needs_clock && !ledger_check_clock(session.ledger, error))
        return false;

    /* Record first: code that has shipped must never be missing from the ledger. */
    uint64_t seq = 0;
    const bool must_record = !is_dry_run && result.must_be_recorded;
    if (must_record && !record_decision(&session, &result.decision, &seq, error))
        return false;

    json_t *json = show_verdict(&session, &result, seq);
    call->says_yes = result.lets_through;
    const bool must_export = result.lets_through && export;
    if (must_export && !export_snapshot(&session, export, error))
        return false;
    const bool wants_deployment = result.lets_through && call_has(call, OPTION_EXEC);
    if (wants_deployment && !deploy_snapshot(&session, &result, seq, json, error))
        return false;

    if (call->wants_json)
        out_json(&call->out, json_incref(json));
    return true;
}
