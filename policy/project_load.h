/* Reads the intent and the checks of a project that project_open has opened. */
#pragma once

#include "policy/project.h"

MUST_CHECK bool project_load_intent(Pool *pool, Project *project, Error *error);
/* Reads the whole baseline, and sets its digest. */
MUST_CHECK bool project_load(Pool *pool, Project *project, Error *error);
