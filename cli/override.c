/* `warrant override`: lets one snapshot pass one gate without a warrant, for a limited time. */
#include "base/clock.h"
#include "cli/shared/session.h"

bool command_override(Call *call, Error *error) {
    const Gate *gate = NULL;
    uint64_t seconds = 0;
    Session session;
    if (!clock_parse_span(call_option(call, OPTION_FOR, "1h"), &seconds))
        return FAIL(error, "--for must be from a second to a year: 90s, 30m, 1h or 2d");

    /* All is loaded, as the gate will load it, so that an override that is recorded also works. */
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!policy_require_gate(&session.project.baseline.policy, call->operands.items[0], &gate,
                             error))
        return false;
    if (!session_snapshot(&session, error))
        return false;
    if (!session_read_as_principal(&session, error))
        return false;

    if (!ledger_check_clock(session.ledger, error))
        return false;
    const int64_t now = ledger_now(session.ledger);
    const Override override = {.snapshot = session.snapshot.digest,
                               .action = gate->name,
                               .until = now + (int64_t)seconds,
                               .reason = call_option(call, OPTION_REASON, "")};

    Entry entry = {.type = ENTRY_OVERRIDE, .time = now, .data = override_json(&override)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "Snapshot %s may pass %s without a warrant until %s.",
                                digest_short(call->pool, &override.snapshot), gate->name,
                                clock_format(call->pool, override.until)));
    return true;
}
