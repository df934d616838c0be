/* Checks without a sandbox (--no-sandbox). They still get throwaway copies, the fixed environment,
 * and limits on time and output, and they leave no process behind. Nothing is kept from them. */
#pragma once

#include "examiner/sandbox/cell.h"

/* Fills the job's folder with what a cell would have. */
MUST_CHECK bool bare_prepare(const CellPlan *plan, Error *error);
/* In the supervisor, before the job starts: makes its orphans the supervisor's children. */
MUST_CHECK bool bare_adopt_orphans(Error *error);
/* Kills the supervisor's children until it has none. */
void bare_kill_orphans(void);
