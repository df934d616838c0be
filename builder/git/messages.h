/* Sentences for the user, on what became of an agent's git. They may hold any bytes it chose. */
#pragma once

#include "base/vec.h"

PRINTF_LIKE(3, 4) void notes_add(Pool *pool, Strings *notes, const char *format, ...);
/* The first few names, and how many more there are. */
const char *notes_list(Pool *pool, const Strings *names);
