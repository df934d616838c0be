/* Whether a contract allows one call of a tool, as Claude Code's hook or our MCP proxy describes
 * it. */
#pragma once

#include "policy/baseline.h"

typedef enum {
    EFFECT_TOOL,
    EFFECT_SHELL,
    EFFECT_READ,
    EFFECT_WRITE,
    EFFECT_FETCH,
    EFFECT_OWN
} Effect;
extern const char *const EFFECT_NAMES[];

typedef struct {
    const char *tool;
    const char *session; /* "" if it names none */
    Digest digest;       /* of the tool's name and input */
    Effect effect;
    const char *object; /* the command, path or URL; else the tool's name */
    bool is_search;     /* of all under that path */
} ToolCall;

/* The bytes are the agent's. A path is made absolute, and no more. */
MUST_CHECK bool tool_policy_read(Pool *pool, const Buf *bytes, const char *workspace,
                                 ToolCall *call, Error *error);
/* Its clause is NULL if the call is allowed. Budgets are not looked at. */
Breach tool_policy_judge(Pool *pool, const Baseline *baseline, const char *workspace,
                         bool is_in_cell, const ToolCall *call);
/* What may be recorded of its object: enough to draft a contract from, and no argument that could
 * be a secret. */
const char *tool_policy_summary(Pool *pool, const ToolCall *call, const char *workspace);
