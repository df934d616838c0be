/* Advises on the two commonest mistakes: a program that the host has and a cell lacks, and a
 * program that is a different one in a cell than on the user's PATH. */
#pragma once

#include "policy/project.h"

/* The compilers, interpreters and package managers of which users often have their own. */
Strings toolchain_common(Pool *pool);
/* Where a cell finds the program if the policy says nothing, or NULL. */
const char *toolchain_system_folder(Pool *pool, const char *program);
/* The folder that must be mounted as well for a program in `folder` to work, or NULL if `folder` is
 * enough. */
const char *toolchain_around(Pool *pool, const char *folder, const char *program);

/* Whether toolchain_check would fail for this program. */
bool toolchain_is_unchosen(const Project *project, const char *program);
/* Those programs of toolchain_common for which toolchain_check would fail. */
Strings toolchain_unchosen(Pool *pool, const Project *project);
/* Fails if one of `programs` is a different file in a cell than on the user's PATH, and the policy
 * has chosen neither. The advice has the line to add. Cells never follow the user's PATH by
 * themselves, since nobody has approved it and whoever starts warrant can set it. */
MUST_CHECK bool toolchain_check(const Project *project, const Strings *programs, Error *error);
/* What to do about a program that a cell lacks. */
const char *toolchain_remedy(Pool *pool, const char *program);

/* The line to add to the policy, if `output` says that a program of `command` was not found and the
 * host has it; else NULL. */
const char *toolchain_advise(Pool *pool, const Strings *command, const char *output);
