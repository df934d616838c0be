/* The names under which a repository's tests import its library, for the key `imports`. */
#pragma once

#include "examiner/adopt/workspace_survey.h"

/* Empty if the runner's tests cannot cross the bridge. */
Strings imports_find(const Survey *survey);
