/* A snapshot whose warrant was revoked earns no new one until a principal reinstates it. */
#pragma once

#include "ledger/entry_data.h"

typedef struct Facts Facts;

/* The latest for the action, reinstated or not; or NULL. */
const Revocation *facts_revocation(const Facts *facts, const char *action);
