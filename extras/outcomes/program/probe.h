/* Runs a gate's probes, each in a cell with no workspace. */
#pragma once

#include "extras/outcomes/lib/outcome_entry.h"
#include "ledger/object_store.h"
#include "policy/project.h"

/* `env` tells them of the warrant. Whatever keeps one from running makes it inconclusive. Their
 * outputs are staged in `store`. */
MUST_CHECK bool probes_run(Pool *pool, const Project *project, const char *gate, const Strings *env,
                           Store *store, ProbeResults *results, Error *error);
