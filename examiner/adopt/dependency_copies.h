/* Copies dependencies that were installed in the workspace into the project's folder. The builder
 * can write to the workspace, so no cell may use the originals. */
#pragma once

#include "examiner/adopt/workspace_survey.h"

#define COPIES_FOLDER "dependencies"

/* The folder of the copies. Each copy is below it at the same path as in the workspace. */
const char *copies_path(const Survey *survey);
MUST_CHECK bool copies_make(const Survey *survey, const Strings *folders, Error *error);
void copies_remove(const Survey *survey);
