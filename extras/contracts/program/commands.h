/* The commands that this program runs. */
#pragma once

#include "cli/call.h"

bool command_contract_validate(Call *call, Error *error);
bool command_contract_compat(Call *call, Error *error);
bool command_contract_infer(Call *call, Error *error);

/* Commands of the core, which hands them over when there is a contract or an option needs it. */
bool command_build_under_contract(Call *call, Error *error);
bool command_hook_under_contract(Call *call, Error *error);
bool command_log_otel(Call *call, Error *error);
