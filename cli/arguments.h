/* The command line, and the help that describes it. */
#pragma once

#include "cli/commands.h"

typedef struct {
    const char *title;
    const char *words; /* the first of its commands' names */
} HelpGroup;

typedef VEC(const Command *) Commands;

extern const HelpGroup HELP_GROUPS[]; /* ended by a NULL title */

/* Fills in the call. With --help or --version the command may be NULL, and operands missing. */
MUST_CHECK bool arguments_parse(Call *call, char *const *words, Error *error);
Commands help_commands(Pool *pool, const HelpGroup *group);
/* For the call's command, its family, or all of them. */
void help_print(Call *call);
/* "warrant gate ACTION [--workspace W] ...". */
const char *help_usage(Pool *pool, const Command *command);
