/* Starting the program of an extra. It is PREFIX/libexec/warrant/NAME, where this one is
 * PREFIX/bin/warrant. PATH is never searched, since the program will hold the user's keys. */
#pragma once

#include "cli/call.h"

/* Replaces this process with the program that the call hands over to, and gives that the same
 * `words`. It returns only with an error. `is_extra` says that this is an extra's program too. */
void extra_program_exec(const Call *call, char *const *words, bool is_extra, Error *error);
