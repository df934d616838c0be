/* `warrant signoff`: records a principal's consent to one snapshot at one gate. */
#include "cli/shared/session.h"

bool command_signoff(Call *call, Error *error) {
    const char *typed = call_option(call, OPTION_EXPECT, NULL);
    const Gate *gate = NULL;
    Session session;
    Digest expected;
    /* The whole digest is needed: a builder could make two snapshots with the same first digits. */
    if (typed && !digest_parse_typed(typed, &expected))
        return FAIL(error, "--expect needs all 64 digits that `warrant quote` prints");

    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!policy_require_gate(&session.project.baseline.policy, call->operands.items[0], &gate,
                             error))
        return false;
    if (!session_snapshot(&session, error))
        return false;
    const Signoff signoff = {.snapshot = session.snapshot.digest, .action = gate->name};
    const char *name = digest_short(call->pool, &signoff.snapshot);
    if (typed && !digest_equal(&expected, &signoff.snapshot)) {
        error_set(error,
                  "nothing was signed: the snapshot is now %s, not the one that was reviewed",
                  name);
        return FAIL_AS_NO(error);
    }

    if (!session_read_as_principal(&session, error))
        return false;
    Entry entry = {.type = ENTRY_SIGNOFF, .data = signoff_json(&signoff)};
    json_put(entry.data, "note", json_string(call_option(call, OPTION_NOTE, "")));
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool,
                                "Snapshot %s is signed off for %s. Its checks must still pass.",
                                name, gate->name));
    return true;
}
