/* Which of the user's toolchains a project's commands may start, as far as their text tells. */
#pragma once

#include "examiner/adopt/workspace_survey.h"
#include "policy/project.h"

typedef struct {
    Strings named;     /* by a command itself */
    bool in_workspace; /* a file that a command leads to, such as a Makefile, has the name of one */
} ToolchainMentions;

/* Counts only the toolchains for which a cell would start another program than the user's PATH
 * does. */
ToolchainMentions toolchain_mentions(const Survey *survey, const Project *project);
