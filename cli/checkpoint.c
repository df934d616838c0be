/* `warrant checkpoint`: prints the ledger's size and root hash, signed, so that others can later
 * tell whether it was cut or rewritten. */
#include "ledger/checkpoint.h"
#include "cli/shared/output_file.h"

#include <inttypes.h>

static json_t *checkpoint_json(const Checkpoint *checkpoint, uint64_t proved) {
    json_t *proof = json_null();
    if (proved > 0)
        proof = json_build("{so so}", "index", json_count(proved - 1), "hashes",
                           json_strings(&checkpoint->path));
    return json_build("{ss so ss ss ss so}", "origin", checkpoint->origin, "size",
                      json_count(checkpoint->size), "root", checkpoint->root, "verifier",
                      checkpoint->verifier, "text", checkpoint->text, "proof", proof);
}

/* If --out names a checkpoint, the ledger must extend it. Otherwise a job that renews the file
 * would wipe out the proof that the ledger was cut. */
static bool check_replaced(const Session *session, Error *error) {
    const char *path = call_option(session->call, OPTION_OUT, NULL);
    SignedNotes old;
    Error ignored;
    if (!path)
        return true;
    if (!checkpoint_load(session->call->pool, path, &old, &ignored))
        return true;
    if (checkpoint_check(session->ledger, &old, error))
        return true;
    error_add_context(error, "nothing was written");
    return FAIL_AS_NO(error);
}

bool command_checkpoint(Call *call, Error *error) {
    const Key *key = NULL;
    uint64_t proved = 0;
    Checkpoint checkpoint;
    Session session;
    if (call_has(call, OPTION_PROVE) &&
        !call_entry(call_option(call, OPTION_PROVE, ""), &proved, error))
        return false;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    session.ledger->must_be_fresh = true;
    if (!ledger_open(session.ledger, LEDGER_READ, (LedgerVisitor){0}, error))
        return false;

    const uint64_t count = session.ledger->state.count;
    if (count == 0)
        return FAIL(error, "the ledger is empty");
    if (proved > count)
        return FAIL(error, "there is no entry %" PRIu64 ": the ledger has %" PRIu64, proved, count);

    if (!check_replaced(&session, error))
        return false;
    if (!ledger_key(session.ledger, ROLE_ANY, &key, error))
        return false;
    if (!checkpoint_make(call->pool, session.ledger, key, proved, &checkpoint, error))
        return false;
    call->says_yes = true;
    return output_file_publish(&session, checkpoint.text, checkpoint_json(&checkpoint, proved),
                               error);
}
