/* Copies, on the control side, of dependencies that were installed in the workspace. The builder
 * can write there, so no cell may have the originals. */
#pragma once

#include "examiner/adopt/workspace_survey.h"

#define COPIES_FOLDER "dependencies"

/* Where they lie, each under its path in the workspace. */
const char *copies_path(const Survey *survey);
MUST_CHECK bool copies_make(const Survey *survey, const Strings *folders, Error *error);
void copies_remove(const Survey *survey);
