/* The principal's view of incidents. */
#pragma once

#include "report/shared_rows.h"

typedef enum { INCIDENT_OPEN, INCIDENT_GUARDED, INCIDENT_CLOSED } IncidentState;

typedef struct {
    const Incident *incident;
    IncidentState state;
    Strings guards; /* its regression checks */
} IncidentRow;

typedef VEC(IncidentRow) IncidentRows;

IncidentRows incidents_view(Pool *pool, const Checks *checks, const Facts *facts);
void incident_row_print(Out *out, const IncidentRow *row);
json_t *incident_row_json(const IncidentRow *row);
