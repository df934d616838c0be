/* `warrant log --otel`. Warrant has checked the options before it hands over. */
#include "cli/commands.h"
#include "cli/shared/log_filter.h"
#include "cli/shared/session.h"
#include "extras/contracts/program/commands.h"
#include "extras/contracts/program/otel.h"

typedef struct {
    LogFilter filter;
    json_t *records;
} Export;

static bool export_violation(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    const Export *export = context;
    if (line->type != ENTRY_VIOLATION)
        return true;
    Entry entry;
    if (!ledger_read_entry(local, ledger, line, &entry, error))
        return false;
    json_t *value = NULL;
    if (!json_read_canonical(local, line->bytes, line->size, &value, error))
        return false;

    Violation violation;
    if (!log_wants(&export->filter, value))
        return true;
    if (violation_read(&entry, &violation))
        json_push(export->records, otel_record(&violation));
    return true;
}

bool command_log_otel(Call *call, Error *error) {
    if (!call_has(call, OPTION_OTEL))
        return command_log(call, error);
    Session session;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    Export export = {.records = json_own(call->pool, json_build("[]"))};
    if (!log_filter_read(call, &export.filter, error))
        return false;
    if (!ledger_open(session.ledger, LEDGER_READ, (LedgerVisitor){export_violation, &export},
                     error))
        return false;
    out_json(&call->out, otel_logs(session.project.name, json_incref(export.records)));
    call->says_yes = true;
    return true;
}
