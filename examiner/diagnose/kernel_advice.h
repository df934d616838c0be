/* What to do about a kernel feature that does not work here. */
#pragma once

#include "examiner/sandbox/kernel_features.h"

/* One or more lines, chosen by the machine's settings. */
const char *remedy_for(Pool *pool, Trial trial);
/* For a command that failed: the remedy for a complaint that cells are known to cause, or NULL. */
const char *remedy_for_output(const char *output);
