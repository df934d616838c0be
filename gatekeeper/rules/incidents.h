/* The incidents on the ledger, open and closed. incidents.c states the rule about them. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

typedef VEC(Incident) Incidents;

/* NULL if there is none. */
const Incident *facts_incident(const Facts *facts, const char *id);
