/* Reads from the `test` script of a package.json how its runner must be called. The check calls the
 * runner directly, so the script's options and variables are copied into the check once, for a
 * principal to approve. */
#pragma once

#include "examiner/adopt/workspace_survey.h"

typedef struct {
    Strings args;
    Strings env;     /* NAME=value */
    Strings not_run; /* its other commands, such as a linter */
    bool needs_build;
} TestScript;

/* The script's text. NULL if there is none, or only the one that `npm init` writes. */
const char *test_script_text(const Survey *survey);
/* The first runner that it starts, itself or through other scripts. */
TestRunner test_script_runner(const Survey *survey);
TestScript test_script_read(const Survey *survey);
