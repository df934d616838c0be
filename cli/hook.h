/* `warrant hook pre-tool-use`, for warrant and for the program of the extra "contracts". */
#pragma once

#include "builder/tool_call.h"
#include "cli/shared/session.h"

/* Holds a call to the session's contract, and fails if that denies it. `series` names the calls
 * that share a budget. On success the ledger is left open for writing, so that no other call can be
 * recorded between the counting and the recording of this one. */
typedef bool ToolCallJudge(const Session *session, const ToolCall *tool, const char *series,
                           Error *error);

/* If the project has a contract and `judge` is NULL, it hands the command over to the extra. */
MUST_CHECK bool hook_pre_tool_use(Call *call, ToolCallJudge *judge, Error *error);
