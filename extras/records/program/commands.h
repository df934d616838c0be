/* The commands that this program runs. */
#pragma once

#include "cli/call.h"

bool command_records_export(Call *call, Error *error);
bool command_records_verify(Call *call, Error *error);
bool command_records_probe(Call *call, Error *error);
