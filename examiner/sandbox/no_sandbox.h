/* Jobs without a sandbox (--no-sandbox), which are called bare. They still get throwaway copies,
 * the fixed environment, and limits on time and output, and they leave no process behind. But
 * nothing on the host is hidden from them. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

/* Fills the job's folder with what a cell would have. */
MUST_CHECK bool no_sandbox_prepare(const CellPlan *plan, Error *error);
/* In the supervisor, before the job starts: makes its orphans the supervisor's children. */
MUST_CHECK bool no_sandbox_adopt_orphans(Error *error);
/* Kills the supervisor's children until it has none. */
void no_sandbox_kill_orphans(void);
