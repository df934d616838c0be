/* How a command or an option is typed, for --help, the man pages and errors of usage. */
#pragma once

#include "cli/commands.h"

/* "warrant gate ACTION [--workspace W] ...". */
const char *usage_of_command(Pool *pool, const Command *command);
/* "--workspace W". */
const char *usage_of_option(Pool *pool, const Option *option);
