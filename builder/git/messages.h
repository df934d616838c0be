/* Notes for the user on what became of an agent's work in git. */
#pragma once

#include "base/vec.h"

/* Cleans the text, since the arguments may hold any bytes that the agent chose. */
PRINTF_LIKE(3, 4) void notes_add(Pool *pool, Strings *notes, const char *format, ...);
/* The first few names, and how many more there are. */
const char *notes_list(Pool *pool, const Strings *names);
