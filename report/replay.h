/* The view of `warrant replay`. For the principal, or whoever holds the checks. */
#pragma once

#include "auditor/replay.h"
#include "report/output.h"

void replay_print(Out *out, const Replay *replay);
json_t *replay_json(const Replay *replay);
