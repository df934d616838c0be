/* The commonest stumbles: a program that the host has and a cell does not, or has another of. */
#pragma once

#include "policy/project.h"

/* The compilers, interpreters and package managers of which users often have their own. */
Strings toolchain_common(Pool *pool);
/* Where a cell finds the program if the policy says nothing, or NULL. */
const char *toolchain_system_folder(Pool *pool, const char *program);
/* Where the rest of a toolchain is, given its programs' folder; NULL if that is enough. */
const char *toolchain_around(Pool *pool, const char *folder, const char *program);

/* Whether toolchain_check would fail for it. */
bool toolchain_is_unchosen(const Project *project, const char *program);
/* The common ones for which it would. */
Strings toolchain_unchosen(Pool *pool, const Project *project);
/* Fails, with the line to add, if one of `programs` is another file in a cell than on the user's
 * PATH, and the policy has not chosen it. Cells never follow PATH by themselves: it
 * is not approved, and whoever starts warrant sets it. */
MUST_CHECK bool toolchain_check(const Project *project, const Strings *programs, Error *error);
/* What to do about a program that a cell lacks. */
const char *toolchain_remedy(Pool *pool, const char *program);

/* The line to add to the policy, if `output` says that a program of `command` was not found and the
 * host has it; else NULL. */
const char *toolchain_advise(Pool *pool, const Strings *command, const char *output);
