/* The keys of a check that names a test runner: `tests`, `args` and `cases`. */
#pragma once

#include "policy/checks.h"

ReadValue read_runner;    /* TestRunner */
ReadValue read_arguments; /* Strings; one string is split into words as a shell would */

/* Gives a check that has been read the defaults of its kind, and refuses keys that do not suit it.
 * `defaults` are the manifest's, or NULL. */
MUST_CHECK bool suite_complete(const Reader *reader, const Node *node, const Node *defaults,
                               Check *check);
/* Appends the check; or, if it has `cases`, one check for each promise that it covers. */
MUST_CHECK bool suite_divide(const Reader *reader, const Node *node, const Check *check,
                             Checks *parts);
/* Whether the bridge serves this runner, and whether `imports` can have this name under it. */
bool suite_can_cross(TestRunner runner);
bool suite_is_import(TestRunner runner, const char *name);
