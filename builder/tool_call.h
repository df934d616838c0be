/* One call of an agent's tool, as Claude Code's hook or our MCP proxy describes it. */
#pragma once

#include "base/json.h"

typedef enum {
    EFFECT_TOOL, /* any tool that is none of the following */
    EFFECT_SHELL,
    EFFECT_READ,
    EFFECT_WRITE,
    EFFECT_FETCH,
    EFFECT_OWN, /* a tool of `warrant mcp` */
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

/* The bytes are the agent's. A path is made absolute, but is not normalised or resolved. */
MUST_CHECK bool tool_call_read(Pool *pool, const Buf *bytes, const char *workspace, ToolCall *call,
                               Error *error);
/* What may be recorded of the call's object: enough to draft a contract from, and no argument that
 * could be a secret. */
const char *tool_call_summary(Pool *pool, const ToolCall *call, const char *workspace);
