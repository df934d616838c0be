#include "cli/shared/warrant_choice.h"

#include "ledger/unrecorded_failures.h"
#include "report/keys.h"
#include "report/shared_rows.h"

#include <inttypes.h>

bool warrant_choice_open(Session *session, DecisionCase *warrant, Error *error) {
    Call *call = session->call;
    const bool has_source = call_has(call, OPTION_WORKSPACE) || call_has(call, OPTION_REV) ||
                            call_has(call, OPTION_MERGE_INTO);
    EntryChoice choice = {.action = call->operands.items[0],
                          .snapshot = has_source ? &session->snapshot.digest : NULL};
    const Gate *gate = NULL;
    Entry entry;
    if (!unrecorded_flush(session->ledger, error))
        return false;
    session->ledger->must_be_fresh = true;

    if (call_has(call, OPTION_ENTRY)) {
        /* The gate is not looked up: an entry may be of a gate that the policy no longer has. */
        if (!call_entry(call_option(call, OPTION_ENTRY, ""), &choice.seq, error))
            return false;
    } else if (!policy_require_gate(&session->project.baseline.policy, choice.action, &gate,
                                    error)) {
        return false;
    }
    if (has_source && !session_snapshot(session, error))
        return false;

    if (!decision_case_find(call->pool, session->ledger, LEDGER_READ, choice, &entry, error))
        return false;
    if (!decision_case_open(call->pool, session->ledger, LEDGER_READ, &entry, warrant, error))
        return false;
    return decision_case_require_warrant(warrant, error);
}

void warrant_choice_confirm(const Session *session, const DecisionCase *warrant,
                            const OutputFile *destination, const char *what, const Key *key) {
    Call *call = session->call;
    const char *commit = warrant->decision.request.commit;
    const char *signer = keys_name(&session->ledger->registry, key_id(key));
    call->says_yes = true;
    if (output_file_is_stdout(destination))
        return;
    if (call->wants_json)
        out_json(&call->out, json_build("{ss ss ss? so ss}", "action", warrant->action, "snapshot",
                                        warrant->snapshot.text, "commit", commit, "entry",
                                        json_count(warrant->entry.seq), "signer", signer));
    else
        out_line(
            &call->out, STYLE_PLAIN,
            "Wrote %s: %s of the warrant for %s of snapshot %s (entry %" PRIu64
            "), signed by the key %s.",
            call_option(call, OPTION_OUT, ""), what, warrant->action,
            snapshot_text(call->pool, &warrant->snapshot, commit, warrant->decision.request.into),
            warrant->entry.seq, signer);
}
