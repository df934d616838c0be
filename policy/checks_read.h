/* Reads a folder's checks.yaml, its manifest. Each check is validated and given the digest that
 * approvals and evidence name. */
#pragma once

#include "policy/checks.h"

/* Appends the checks of the folder at `path`. */
MUST_CHECK bool checks_load(Pool *pool, const char *path, bool hidden, const Policy *policy,
                            const Intent *intent, Checks *checks, Error *error);
