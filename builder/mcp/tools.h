/* The four tools: how they are listed, the words that a call puts to the RPC client, and its
 * result. */
#pragma once

#include "builder/mcp/revision.h"
#include "builder/rpc/client.h"

typedef struct Tool Tool;

json_t *tools_list(const Revision *revision);
/* NULL if there is none. */
const Tool *tool_find(const char *name);
/* `arguments` is an object or NULL. No value among them becomes an option of its own. */
MUST_CHECK bool tool_words(Pool *pool, const Tool *tool, const Revision *revision,
                           json_t *arguments, Strings *words, Error *error);
json_t *tool_result(const Tool *tool, const Revision *revision, const Reply *reply);
