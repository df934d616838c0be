/* Files that mix the build with the tests: only their test settings are put back. */
#pragma once

#include "examiner/pinned/view_plan.h"

/* Makes the plan's choice for each mixed file. Call it once the other files are chosen. */
MUST_CHECK bool mixed_plan(ViewPlan *plan, Error *error);
