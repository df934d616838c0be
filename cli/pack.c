/* `warrant pack`: writes a warrant with all that an auditor needs to check it. */
#include "auditor/pack.h"
#include "auditor/refutation.h"
#include "cli/shared/snapshot_rebuild.h"
#include "cli/shared/warrant_choice.h"

#include <inttypes.h>

/* A withdrawn or refuted warrant is packed only on purpose, to show what happened. No audit
 * accepts it. */
static bool check_wanted(const Call *call, const DecisionCase *warrant, Error *error) {
    const char *flaw = warrant->withdrawal;
    if (!flaw)
        flaw = refutation_find(call->pool, warrant);
    if (!flaw || call_has(call, OPTION_ENTRY))
        return true;
    error_set(error, "the warrant in entry %" PRIu64 " no longer counts: %s", warrant->entry.seq,
              flaw);
    error_set_advice(error, "--entry %" PRIu64 " packs it all the same.", warrant->entry.seq);
    return FAIL_AS_NO(error);
}

bool command_pack(Call *call, Error *error) {
    OutputFile *destination = NULL;
    Session session;
    DecisionCase warrant;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (!warrant_choice_open(&session, &warrant, error))
        return false;
    if (!check_wanted(call, &warrant, error))
        return false;
    if (!rebuild_snapshots(&session, &warrant.entry, error))
        return false;

    PackOptions options = {.ledger = session.ledger,
                           .warrant = &warrant,
                           .with_hidden = call_has(call, OPTION_WITH_HIDDEN)};
    if (!ledger_key(session.ledger, ROLE_ANY, &options.key, error))
        return false;
    if (!output_file_open_private(&session, options.with_hidden, &destination, error))
        return false;
    if (!pack_write(&options, output_file_sink(destination), error))
        return false;
    if (!output_file_finish(destination, error))
        return false;
    warrant_choice_confirm(&session, &warrant, destination,
                           options.with_hidden ? "a pack, with the hidden checks," : "a pack",
                           options.key);
    return true;
}
