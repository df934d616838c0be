/* `warrant sync`: fetches the ledger from its remote, and pushes what the remote lacks. */
#include "cli/shared/session.h"
#include "ledger/unrecorded_failures.h"

#include <inttypes.h>

static void print_result(Out *out, uint64_t entries, uint64_t pushed) {
    SCOPED_POOL(local);
    const char *addition = "";
    if (pushed > 0)
        addition = pool_printf(local, " The remote lacked %" PRIu64 ", which it has now.", pushed);
    out_line(out, STYLE_PLAIN, "The ledger and its remote agree, up to entry %" PRIu64 ".%s",
             entries, addition);
}

bool command_sync(Call *call, Error *error) {
    Session session;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    Ledger *ledger = session.ledger;
    if (!ledger->remote)
        return FAIL(error,
                    "there is nothing to fetch from: " POLICY_FILE " names no project.remote");

    if (!unrecorded_flush(ledger, error))
        return false;
    ledger->must_be_fresh = true;
    if (!ledger_open(ledger, LEDGER_WRITE, (LedgerVisitor){0}, error))
        return false;
    const uint64_t pushed = ledger->state.count - ledger->remote->count;
    if (!ledger_publish(ledger, error))
        return false;
    if (!ledger_remember(ledger, error))
        return false;

    if (call->wants_json)
        out_json(&call->out,
                 json_build("{so ss so}", "entries", json_count(ledger->state.count), "head",
                            ledger->state.head.text, "pushed", json_count(pushed)));
    else
        print_result(&call->out, ledger->state.count, pushed);
    call->says_yes = true;
    return true;
}
