/* warrant-run where check and workspace are together. */
#pragma once

#include "examiner/sandbox/sandbox.h"

MUST_CHECK bool runner_script_write(const PlanSettings *terms, const char *folder, Error *error);
