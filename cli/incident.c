/* `warrant incident add`, `incident list` and `incident close`. */
#include "auditor/decision_case.h"
#include "cli/shared/session.h"
#include "examiner/read_facts.h"
#include "gatekeeper/fact_gathering.h"
#include "report/extra_views.h"
#include "report/incidents.h"

#include <inttypes.h>

static void print_consequences(const Session *session, const Incident *incident) {
    Call *call = session->call;
    Strings gates = {0};
    EACH_EXTRA (extra)
        if (extra_views(extra)->print_incident)
            extra_views(extra)->print_incident(&call->out, &session->facts, incident->stamp.seq);
    EACH (gate, session->project.baseline.policy.gates)
        if (gate->require_regressions)
            VEC_PUSH(call->pool, &gates, gate->name);
    if (gates.count > 0)
        out_line(&call->out, STYLE_PLAIN,
                 "It stops %s until an approved check with \"regression_for: [%s]\" passes.",
                 text_list(call->pool, &gates), incident->id);
    else
        out_line(&call->out, STYLE_WARNING, "It stops nothing: no gate has require_regressions.");
}

/* Finds the warrant that --warrant names, if that is given. */
static bool find_target(const Session *session, Target *target, Error *error) {
    const Call *call = session->call;
    if (!call_has(call, OPTION_WARRANT))
        return true;
    EntryChoice choice = {0};
    if (!call_entry(call_option(call, OPTION_WARRANT, ""), &choice.seq, error))
        return false;

    Entry entry;
    const bool is_found =
        decision_case_find(call->pool, session->ledger, LEDGER_READ, choice, &entry, error);
    ledger_close(session->ledger);
    if (!is_found)
        return false;
    if (!warrant_target(&entry, target))
        return FAIL(error,
                    "entry %" PRIu64 " is no warrant; `warrant log --type warrant` lists them",
                    choice.seq);
    return true;
}

bool command_incident_add(Call *call, Error *error) {
    Incident incident = {.id = call->operands.items[0],
                         .description = call->operands.items[1],
                         .promises = call->options[OPTION_CLAUSE]};
    Session session;
    EACH (promise, call->options[OPTION_PROMISE])
        VEC_PUSH(call->pool, &incident.promises, *promise);
    if (!is_identifier(incident.id))
        return FAIL(error, "\"%s\" is not a name (" IDENTIFIER_RULE ")", incident.id);
    if (!session_check_text("the description", incident.description, error))
        return false;

    const LoadDepth depth = incident.promises.count > 0 ? LOAD_INTENT : LOAD_POLICY;
    if (!session_open(call, depth, &session, error))
        return false;
    if (!session_check_promises(&session, &incident.promises, error))
        return false;
    if (!find_target(&session, &incident.against, error))
        return false;
    if (!session_read_as_principal(&session, error))
        return false;
    const Incident *earlier = facts_incident(&session.facts, incident.id);
    if (earlier)
        return FAIL(error, "the incident %s is already recorded, %s", incident.id,
                    stamp_text(call->pool, &earlier->stamp));

    Entry entry = {.type = ENTRY_INCIDENT, .data = incident_json(&incident)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "The incident %s is open.", incident.id));

    incident.stamp = stamp_of(&entry);
    if (!facts_add(call->pool, &session.facts, &entry))
        die("an entry that was just written is malformed");
    if (!call->wants_json)
        print_consequences(&session, &incident);
    return true;
}

bool command_incident_list(Call *call, Error *error) {
    Session session;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!session_read(&session, LEDGER_READ, error))
        return false;

    const IncidentRows rows =
        incidents_view(call->pool, &session.project.baseline.checks, &session.facts);
    call->says_yes = true;
    if (call->wants_json) {
        json_t *list = json_build("[]");
        EACH (row, rows)
            json_push(list, incident_row_json(row));
        out_json(&call->out, json_build("{so}", "incidents", list));
        return true;
    }
    EACH (row, rows)
        incident_row_print(&call->out, row);
    if (rows.count == 0)
        out_line(&call->out, STYLE_PLAIN, "No incident is recorded.");
    return true;
}

bool command_incident_close(Call *call, Error *error) {
    const Closing closing = {.incident = call->operands.items[0],
                             .reason = call_option(call, OPTION_REASON, "")};
    Session session;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (!session_read_as_principal(&session, error))
        return false;

    const Incident *incident = facts_incident(&session.facts, closing.incident);
    if (!incident)
        return FAIL(error, "no incident %s is recorded; `warrant incident list` shows them",
                    closing.incident);
    if (incident->closing.stamp.seq != 0)
        return FAIL(error, "the incident %s is already closed, %s", incident->id,
                    stamp_text(call->pool, &incident->closing.stamp));

    Entry entry = {.type = ENTRY_CLOSE, .data = closing_json(&closing)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "The incident %s is closed.", incident->id));
    return true;
}
