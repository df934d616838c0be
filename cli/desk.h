/* Both ends of the command line inside `warrant build`. */
#pragma once

#include "builder/counter.h"
#include "cli/commands.h"

/* The desk that a command's options and the environment name. It touches no file. */
MUST_CHECK bool call_desk(const Call *call, Desk *desk, Error *error);
/* Whether this program runs in an agent's cell, and the command is to be answered outside. */
bool desk_is_needed(const Call *call);
/* Has that done, and takes the answer for the call's own. */
MUST_CHECK bool desk_forward(Call *call, Error *error);
/* A hook's JSON, from standard input. */
MUST_CHECK bool desk_read_input(Pool *pool, Buf *input, Error *error);

Vet desk_vet;
/* False inside an agent's cell for a command that is refused there. */
bool desk_offers(const Command *command);
