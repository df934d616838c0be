/* Files that mix the build with the tests: only their test settings are put back. */
#pragma once

#include "examiner/pinned/view_plan.h"

/* Chooses for each of them. Call it once the other files are chosen. */
MUST_CHECK bool mixed_plan(ViewPlan *plan, Error *error);
