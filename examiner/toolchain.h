/* Advice for the commonest stumble: a program that the host has and a cell does not. */
#pragma once

#include "base/vec.h"

/* The line to add to the policy, if `output` says that a program of `command` was not found and the
 * host has it; else NULL. */
const char *toolchain_advise(Pool *pool, const Strings *command, const char *output);
