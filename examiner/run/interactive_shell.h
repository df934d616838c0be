/* Opens a shell in a check's cell, in the place of the check's command. Nothing is stored or
 * recorded. */
#pragma once

#include "examiner/prepare/run_env.h"

/* Connects the shell to standard input and output until it ends. With `crossing`, the cell is the
 * one from which a suite crosses the bridge. */
MUST_CHECK bool shell_run(const RunOptions *options, const Check *check, const Crossing *crossing,
                          Outcome *outcome, Error *error);
