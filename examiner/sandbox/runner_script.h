/* The warrant-run of a check that shares one cell with the workspace. It is a shell script that
 * runs its command in the workspace, and refuses the same mistakes as under split. */
#pragma once

#include "base/error.h"
#include "examiner/sandbox/plan.h"

MUST_CHECK bool runner_script_write(const PlanSettings *settings, const char *folder, Error *error);
