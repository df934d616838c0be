#include "auditor/pack.h"
#include "auditor/refutation.h"
#include "cli/choice.h"
#include "cli/rebuild.h"

#include <inttypes.h>

/* A withdrawn or refuted warrant is packed only on purpose, to show what happened. No audit
 * accepts it. */
static bool check_wanted(const Call *call, const Case *warrant, Error *error) {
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
    Destination *destination = NULL;
    Session session;
    Case warrant;
    if (!session_open(call, LOAD_POLICY, &session, error) ||
        !choice_open(&session, &warrant, error) || !check_wanted(call, &warrant, error) ||
        !rebuild_snapshots(&session, &warrant.entry, error))
        return false;
    PackOrder order = {session.ledger, &warrant, NULL, call_has(call, OPTION_WITH_HIDDEN)};
    if (!ledger_key(session.ledger, ROLE_ANY, &order.key, error) ||
        !destination_open_private(&session, order.with_hidden, &destination, error) ||
        !pack_write(&order, destination_sink(destination), error) ||
        !destination_finish(destination, error))
        return false;
    choice_confirm(&session, &warrant, destination,
                   order.with_hidden ? "a pack, with the hidden checks," : "a pack", order.key);
    return true;
}
