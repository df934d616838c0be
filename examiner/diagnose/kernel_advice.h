/* What to do about a kernel feature that does not work here. */
#pragma once

#include "examiner/sandbox/kernel_features.h"

/* One or more lines of advice on a feature whose trial has failed, chosen by the machine's
 * settings. */
const char *kernel_advice_for_trial(Pool *pool, Trial trial);
/* Advice for a failed command whose output has an error that cells are known to cause, or NULL. */
const char *kernel_advice_for_output(const char *output);
