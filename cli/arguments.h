/* The command line, and the help that describes it. */
#pragma once

#include "cli/commands.h"

/* Fills in the call. With --help or --version the command may be NULL, and operands missing. */
MUST_CHECK bool arguments_parse(Call *call, char *const *words, Error *error);
/* For the call's command, or for all of them. */
void help_print(Call *call);
/* "warrant gate ACTION [--workspace W] ...". */
const char *help_usage(Pool *pool, const Command *command);
