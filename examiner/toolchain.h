/* The commonest stumbles: a program that the host has and a cell does not, or has another of. */
#pragma once

#include "policy/project.h"

/* Fails, with the line to add, if one of `programs` is another file in a cell than on the user's
 * PATH, and the policy has not chosen it. Cells never follow PATH by themselves: it
 * is not approved, and whoever starts warrant sets it. */
MUST_CHECK bool toolchain_check(const Project *project, const Strings *programs, Error *error);
/* The same as a note, or NULL, for a check that failed in a toolchain which only the builder's
 * files name, as a Makefile does. */
const char *toolchain_note(Pool *pool, const Project *project, const char *output);
/* What to do about a program that a cell lacks. */
const char *toolchain_remedy(Pool *pool, const char *program);

/* The line to add to the policy, if `output` says that a program of `command` was not found and the
 * host has it; else NULL. */
const char *toolchain_advise(Pool *pool, const Strings *command, const char *output);
