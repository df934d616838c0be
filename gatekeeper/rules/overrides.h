/* An override lets a snapshot through a gate that denies it. It is no warrant. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

typedef struct Decision Decision;

/* For a decision that has its reasons; NULL if there is none. */
const Override *override_in_force(const Facts *facts, const Decision *decision);
