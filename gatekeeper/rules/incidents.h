/* An open incident that concerns a gate needs a regression check, which that gate then binds. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

typedef VEC(Incident) Incidents;

/* NULL if there is none. */
const Incident *facts_incident(const Facts *facts, const char *id);
