/* The commands that this program runs. */
#pragma once

#include "cli/call.h"

bool command_outcome(Call *call, Error *error);
bool command_outcome_verify(Call *call, Error *error);
bool command_bond_grant(Call *call, Error *error);
bool command_bond_list(Call *call, Error *error);
bool command_rep(Call *call, Error *error);
