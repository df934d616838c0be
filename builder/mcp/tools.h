/* The tools of `warrant mcp`: how they are listed, the command line that a call of one becomes, and
 * how that command's reply becomes the tool's result. */
#pragma once

#include "builder/mcp/revision.h"
#include "builder/rpc/client.h"

typedef struct Tool Tool;

json_t *tools_list(const Revision *revision);
/* NULL if there is none. */
const Tool *tool_find(const char *name);
/* `arguments` is an object or NULL. No value in it can be taken for an option. */
MUST_CHECK bool tool_words(Pool *pool, const Tool *tool, const Revision *revision,
                           json_t *arguments, Strings *words, Error *error);
json_t *tool_result(const Tool *tool, const Revision *revision, const Reply *reply);
