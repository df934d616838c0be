/* The bridge lets a check's unit tests import a library that runs in the workspace's cell. Its
 * runtime is the Python package beside this file, which warrant carries and both cells get. */
#pragma once

#include "examiner/stage.h"

/* Adds the runtime to the plan of a stage, if a check has `imports`. */
MUST_CHECK bool bridge_add(Stage *stage, Error *error);
/* NAME=value, which tells a check's driver where the runtime is. */
const char *bridge_variable(Pool *pool, const Stage *stage);
