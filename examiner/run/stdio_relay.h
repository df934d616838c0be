/* Connects a command in a cell to our own standard streams, by copying bytes. The cell never gets
 * our descriptors: with them it could inject input into our terminal, or reopen a file of ours. */
#pragma once

#include "examiner/sandbox/sandbox.h"

/* STREAMS_TERMINAL if our own input and output are terminals, else `otherwise`. */
Streams relay_streams(Streams otherwise);
/* The variable TERM=... for a command that has these streams. */
const char *relay_term(Pool *pool, Streams streams);
/* Relays until the command's output has ended. `stream` is our end of the job's stream socket, and
 * `out` is where the command's standard output goes. */
MUST_CHECK bool relay_join(Streams streams, int stream, int out, Error *error);
