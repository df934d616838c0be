/* Shell commands, as a contract's patterns see them. */
#pragma once

#include "base/buf.h"

/* Whether a shell could do more with it than start one program. */
bool command_is_compound(const char *command);
/* Without blanks at its ends. Unless it is compound, each run of blanks becomes one space. */
const char *command_normalize(Pool *pool, const char *command);
