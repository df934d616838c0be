/* `warrant build`, for warrant and for the program of the extra "contracts". */
#pragma once

#include "builder/contract_steps.h"
#include "cli/call.h"

/* If the project has a contract and `steps` is NULL, it hands the command over to the extra. */
MUST_CHECK bool build_command_run(Call *call, const ContractSteps *steps, Error *error);
