/* From a command line to an exit status, for warrant and for the programs of its extras. */
#pragma once

#include "cli/call.h"

/* The function with which an extra's program runs a command, in the place of the core's if any. */
typedef struct {
    const char *command;
    CommandFunction *run;
} Handler;

/* `handlers` ends with a NULL command. Warrant itself has none, and gives NULL. */
int dispatch_main(int count, char **words, const Handler *handlers);
