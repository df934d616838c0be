/* The commands that this program runs. */
#pragma once

#include "cli/call.h"

bool command_report_page(Call *call, Error *error);
