#include "cli/session.h"

#include <string.h>

bool command_signoff(Call *call, Error *error) {
    const char *expected = call_option(call, OPTION_SNAPSHOT, NULL);
    const Gate *gate = NULL;
    Session session;
    if (!session_open(call, LOAD_ALL, &session, error) ||
        !policy_require_gate(&session.project.baseline.policy, call->operands.items[0], &gate,
                             error) ||
        !session_snapshot(&session, error))
        return false;
    const Signoff signoff = {.snapshot = session.snapshot.digest, .action = gate->name};
    const char *name = digest_short(call->pool, &signoff.snapshot);
    if (expected && !(strlen(expected) >= DIGEST_SHORT &&
                      (starts_with(digest_hex(&signoff.snapshot), expected) ||
                       same(signoff.snapshot.text, expected)))) {
        error_set(error, "the snapshot is %s, not %s; nothing was signed", name, expected);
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
