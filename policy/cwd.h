/* A `cwd` in the workspace: "workspace", or "workspace/" and a subfolder. */
#pragma once

#include "base/json.h"

/* False if the text, which may be NULL, has another form. `subfolder` is NULL for the top. */
MUST_CHECK bool cwd_parse(Pool *pool, const char *text, const char **subfolder);
json_t *cwd_json(const char *subfolder);
