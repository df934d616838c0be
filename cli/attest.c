#include "auditor/attest.h"
#include "auditor/audit.h"
#include "cli/choice.h"

bool command_attest(Call *call, Error *error) {
    Destination *destination = NULL;
    const Key *key = NULL;
    Session session;
    Case warrant;
    if (!session_open(call, LOAD_ALL, &session, error) || !choice_open(&session, &warrant, error) ||
        !attest_check_standing(session.ledger, &warrant, &session.project.baseline, error) ||
        !audit_honesty(session.ledger, LEDGER_READ, (AuditWatcher){0}, error) ||
        !ledger_key(session.ledger, ROLE_GATEKEEPER, &key, error) ||
        !destination_open(&session, &destination, error))
        return false;
    const Buf envelope = attest_seal(call->pool, session.ledger, &warrant, key);
    const Sink sink = destination_sink(destination);
    if (!sink.write(sink.context, envelope.data, envelope.size, error) ||
        !destination_finish(destination, error))
        return false;
    choice_confirm(&session, &warrant, destination, "an attestation", key);
    return true;
}
