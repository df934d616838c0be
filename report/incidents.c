#include "report/incidents.h"

static const char *const STATE_NAMES[] = {
    [INCIDENT_OPEN] = "open", [INCIDENT_GUARDED] = "guarded", [INCIDENT_CLOSED] = "closed"};
enum { INDENT = 11 };

IncidentRows incidents_view(Pool *pool, const Checks *checks, const Facts *facts) {
    IncidentRows rows = {0};
    EACH (incident, facts->incidents) {
        IncidentRow row = {.incident = incident,
                           .state = INCIDENT_OPEN,
                           .guards = incident_guards(pool, checks, incident->id)};
        if (incident->closing.stamp.seq != 0)
            row.state = INCIDENT_CLOSED;
        else if (row.guards.count > 0)
            row.state = INCIDENT_GUARDED;
        VEC_PUSH(pool, &rows, row);
    }
    return rows;
}

void incident_row_print(Out *out, const IncidentRow *row) {
    static const Style STYLES[] = {[INCIDENT_OPEN] = STYLE_BAD,
                                   [INCIDENT_GUARDED] = STYLE_GOOD,
                                   [INCIDENT_CLOSED] = STYLE_FAINT};
    SCOPED_POOL(local);
    const Incident *incident = row->incident;
    out_part(out, STYLES[row->state], "  %-7s", STATE_NAMES[row->state]);
    out_part(out, STYLE_BOLD, "  %s", incident->id);
    out_line(out, STYLE_PLAIN, "  %s", text_flatten(local, incident->description));
    out_line(out, STYLE_FAINT, "%*srecorded %s%s", INDENT, "", stamp_text(local, &incident->stamp),
             list_after(local, "; concerns ", &incident->promises));
    if (row->state == INCIDENT_CLOSED)
        out_line(out, STYLE_FAINT, "%*sclosed %s: %s", INDENT, "",
                 stamp_text(local, &incident->closing.stamp),
                 text_flatten(local, incident->closing.reason));
    else if (row->state == INCIDENT_GUARDED)
        out_line(out, STYLE_FAINT, "%*sguarded against by %s", INDENT, "",
                 text_list(local, &row->guards));
}

json_t *incident_row_json(const IncidentRow *row) {
    const Incident *incident = row->incident;
    json_t *closed = json_null();
    if (row->state == INCIDENT_CLOSED) {
        closed = stamp_json(&incident->closing.stamp);
        json_put(closed, "reason", json_string(incident->closing.reason));
    }

    json_t *object = json_build("{}");
    json_put(object, "id", json_string(incident->id));
    json_put(object, "state", json_string(STATE_NAMES[row->state]));
    json_put(object, "description", json_string(incident->description));
    json_put(object, "promises", json_strings(&incident->promises));
    json_put(object, "checks", json_strings(&row->guards));
    json_put(object, "recorded", stamp_json(&incident->stamp));
    json_put(object, "closed", closed);
    return object;
}
