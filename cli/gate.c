#include "gatekeeper/gate.h"
#include "cli/shared/gate_request.h"
#include "cli/shared/pinning.h"
#include "cli/shared/release.h"
#include "examiner/record/baseline_store.h"
#include "report/gate.h"

#include <inttypes.h>
#include <unistd.h>

/* What is let through stays stored, though `gc` had removed it or it was never verified. */
static bool keep_snapshot(const Session *session, Error *error) {
    Store *store = &session->ledger->store;
    Snapshot again;
    return chunks_has(store, &session->snapshot.digest) ||
           (snapshot_take(session->tree, (SnapshotCopies){.store = store}, &again, error) &&
            (digest_equal(&again.digest, &session->snapshot.digest) ||
             FAIL(error, "%s changed while it was being read", session->tree->path)));
}

/* So does its base, which only a shard may have had, or which `gc` has removed since the run. */
static bool keep_base(const Session *session, Error *error) {
    const RunOptions running = {.project = &session->project,
                                .is_bare = call_has(session->call, OPTION_NO_SANDBOX)};
    PinOptions options;
    return pin_options_make(session->call->pool, &running, pinning_origin(session), &session->facts,
                            &session->ledger->store, &options, error);
}

/* The next change is measured against it, also on machines that lack the snapshot. */
static bool keep_listing(const Session *session, Digest *digest, Error *error) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, json_incref(session->listing));
    return store_put(&session->ledger->store, bytes.data, bytes.size, digest, error);
}

static bool record(Session *session, const Decision *decision, uint64_t *seq, Error *error) {
    Digest listing = {""};
    if ((decision->verdict == VERDICT_GRANTED && session->listing &&
         !keep_listing(session, &listing, error)) ||
        !baseline_store_baseline(&session->ledger->store, &session->project.baseline, error))
        return FAIL_OPENLY(error);
    const bool is_let_through = decision->verdict != VERDICT_DENIED;
    if (is_let_through && (!keep_snapshot(session, error) || !keep_base(session, error)))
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

static bool ship(const Session *session, const GateResult *gate_result, uint64_t entry,
                 OutputFile *export, json_t *value, Error *error) {
    Call *call = session->call;
    Out *out = &call->out;
    Deployment deployment;
    if (export && !release_export(session, export, error))
        return false;
    if (export && !call->wants_json)
        out_line(out, STYLE_PLAIN, "Wrote the snapshot to %s.",
                 call_option(call, OPTION_EXPORT, ""));
    if (!call_has(call, OPTION_EXEC))
        return true;
    call->says_yes = false;
    if (!gate_result->may_deploy && !call->wants_json)
        out_line(
            out, STYLE_BAD,
            "The command was not run, since that takes a warrant. --export gives the snapshot.");
    if (!gate_result->may_deploy)
        return true;
    if (!fd_write(STDOUT_FILENO, out->text.data, out->text.size))
        return FAIL_ERRNO(error, "cannot write to standard output");
    buf_set_size(&out->text, 0);
    if (!release_deploy(session, entry, &deployment, error))
        return false;
    call->says_yes = deployment.status == 0;
    json_put(value, "deployment",
             json_build("{so si}", "entry", json_count(deployment.entry), "exit_status",
                        deployment.status));
    if (!call->wants_json)
        out_line(out, call->says_yes ? STYLE_GOOD : STYLE_BAD,
                 "The command ended with status %d. Recorded as entry %" PRIu64 ".",
                 deployment.status, deployment.entry);
    return true;
}

bool command_gate(Call *call, Error *error) {
    const bool is_dry = call_has(call, OPTION_DRY_RUN);
    const Gate *gate = NULL;
    Request request;
    Session session;
    const Baseline *baseline = &session.project.baseline;
    OutputFile *export = NULL;
    if (call_has(call, OPTION_RUN) && !is_dry)
        return FAIL(error, "--run goes with --dry-run");
    /* The ledger stays locked from the reading of the facts to the recording of the decision. */
    if (!session_open(call, LOAD_ALL, &session, error) ||
        !policy_require_gate(&baseline->policy, call->operands.items[0], &gate, error) ||
        !session_check_promises(&session, &call->options[OPTION_DELIVERS], error) ||
        !session_snapshot(&session, error) || !release_prepare(&session, &export, error) ||
        (!is_dry && !store_hold(&session.ledger->store, HOLD_TO_ADD, error)) ||
        !session_read(&session, is_dry ? LEDGER_READ : LEDGER_WRITE, error) ||
        !session_check_evidence(&session, NULL, error) ||
        !request_make(&session, gate, &request, NULL, error))
        return false;
    GateResult gate_result;
    uint64_t seq = 0;
    gate_rule(call->pool, baseline, &session.facts, &request, call->is_for_builder, &gate_result);
    const bool is_granted =
        gate_result.lets_through && gate_result.decision.verdict == VERDICT_GRANTED;
    if (is_granted && gate_result.decision.needs_true_date &&
        !ledger_check_clock(session.ledger, error))
        return false;
    /* Record first: what has shipped must never be missing from the ledger. */
    if (!is_dry && gate_result.is_recorded && !record(&session, &gate_result.decision, &seq, error))
        return false;

    OpenVerdict open =
        verdict_open(call->pool, baseline, &gate_result.known, &gate_result.told, seq);
    open.is_dry_run = is_dry;
    const Decision *private = call->is_for_builder ? NULL : &gate_result.decision;
    json_t *value = json_own(call->pool, verdict_json(&open, private));
    if (!call->wants_json)
        verdict_print(&call->out, &open, private);
    call->says_yes = gate_result.lets_through;
    if (gate_result.lets_through && !ship(&session, &gate_result, seq, export, value, error))
        return false;
    if (call->wants_json)
        out_json(&call->out, json_incref(value));
    return true;
}
