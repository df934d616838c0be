/* Joins a command in a cell to our own standard streams. The cell never gets those themselves: it
 * could type into a terminal, and open a file again. */
#pragma once

#include "examiner/sandbox/sandbox.h"

/* A terminal if we are on one, else `otherwise`. */
Streams relay_streams(Streams otherwise);
/* TERM=..., for such a command. */
const char *relay_term(Pool *pool, Streams streams);
/* Runs until the command's output has ended. `stream` is our end of the job's, and `out` is where
 * its standard output goes. */
MUST_CHECK bool relay_join(Streams streams, int stream, int out, Error *error);
