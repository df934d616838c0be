/* Finds the override that lets a denied snapshot through. overrides.c says when one counts. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

typedef struct Decision Decision;

/* The decision must already have its reasons. NULL if no override is in force. */
const Override *override_in_force(const Facts *facts, const Decision *decision);
