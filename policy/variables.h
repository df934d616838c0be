/* $NAME and ${NAME} in the values under `env`. They stand for a cell's own variables, never for the
 * host's, and $$ stands for a dollar. */
#pragma once

#include "policy/baseline.h"

/* Refuses a value that names a variable which its cell will not have by then. */
MUST_CHECK bool variables_check(const Baseline *baseline, Error *error);
/* Expands the text with this process's variables. One that is not set stays as it was written. */
const char *variables_expand(Pool *pool, const char *text);
/* Doubles each dollar, so that expanding the result gives the text again. */
const char *variables_literal(Pool *pool, const char *text);
