/* The commands that this program runs. */
#pragma once

#include "cli/call.h"

bool command_mutate(Call *call, Error *error);
bool command_arena(Call *call, Error *error);
bool command_collect_mutants(Call *call, Error *error);
