/* Who is pushing, as the server has authenticated her. Nothing in a commit or a push option counts,
 * since a pusher could then take a new name for each attempt. */
#pragma once

#include "base/pool.h"

/* `given` is a name that the hook's own script has found, or NULL. */
const char *pusher_name(Pool *pool, const char *given);
