/* `warrant attest`: writes a signed attestation of a warrant. */
#include "auditor/attest.h"
#include "auditor/ledger_audit.h"
#include "cli/shared/warrant_choice.h"

bool command_attest(Call *call, Error *error) {
    OutputFile *destination = NULL;
    const Key *key = NULL;
    Session session;
    DecisionCase warrant;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!warrant_choice_open(&session, &warrant, error))
        return false;

    if (!attest_check_standing(session.ledger, &warrant, &session.project.baseline, error))
        return false;
    if (!audit_honesty(session.ledger, LEDGER_READ, (AuditWatcher){0}, error))
        return false;

    if (!ledger_key(session.ledger, ROLE_GATEKEEPER, &key, error))
        return false;
    if (!output_file_open(&session, &destination, error))
        return false;
    const Buf envelope = attest_seal(call->pool, session.ledger, &warrant, key);
    const Sink sink = output_file_sink(destination);
    if (!sink.write(sink.context, envelope.data, envelope.size, error))
        return false;
    if (!output_file_finish(destination, error))
        return false;
    warrant_choice_confirm(&session, &warrant, destination, "an attestation", key);
    return true;
}
