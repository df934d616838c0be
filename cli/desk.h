/* The desk that a command's options and the environment name. */
#pragma once

#include "builder/desk.h"
#include "cli/commands.h"

/* It touches no file. Inside `warrant build`, --workspace and --change are refused. */
MUST_CHECK bool call_desk(const Call *call, Desk *desk, Error *error);
