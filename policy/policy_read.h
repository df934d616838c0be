/* Reads warrant.yaml into a Policy, and refuses what is not valid. */
#pragma once

#include "policy/policy.h"

/* `root` is the parsed YAML, and `file` names it in errors. */
MUST_CHECK bool policy_read(Pool *pool, const char *file, const Node *root, Policy *policy,
                            Error *error);
