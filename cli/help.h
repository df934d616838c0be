/* What --help prints. The man pages and the completions are written from the same lists. */
#pragma once

#include "cli/commands.h"

typedef struct {
    const char *title;
    Commands commands;
} HelpGroup;

typedef VEC(HelpGroup) HelpGroups;

/* Every command is in one of them. The first has the commands of daily use. */
HelpGroups help_groups(Pool *pool);
/* For the call's command, for its family, or for the program. */
void help_print(Call *call);
