/* Parsing the command line, by the tables of commands and options. */
#pragma once

#include "cli/commands.h"

/* Fills in the call. With --help or --version the command may be NULL, and operands missing. */
MUST_CHECK bool arguments_parse(Call *call, char *const *words, Error *error);
