/* Whether a contract allows one call of a tool. */
#pragma once

#include "builder/tool_call.h"
#include "extras/contracts/program/judge.h"

/* The breach's clause is NULL if the call is allowed. Budgets are not looked at. */
Breach tool_policy_judge(Pool *pool, const Contract *contract, const char *workspace,
                         bool is_in_cell, const ToolCall *call);
