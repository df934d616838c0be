/* The commands that this program runs. */
#pragma once

#include "cli/call.h"

bool command_contract_validate(Call *call, Error *error);
bool command_contract_compat(Call *call, Error *error);
bool command_contract_infer(Call *call, Error *error);
