/* The revocations of the snapshot's warrants. revocations.c states the rule about them. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

/* The latest revocation for the gate named `action`, reinstated or not. NULL if there is none. */
const Revocation *facts_revocation(const Facts *facts, const char *action);
