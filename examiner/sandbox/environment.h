/* The variables and folders with which a job starts. Nothing comes from warrant's own environment:
 * the launcher is started with none. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

/* Where the job finds a folder of paths.h. A bare job has them all under its own folder. */
const char *environment_folder(Pool *pool, const CellPlan *plan, const char *in_cell);
const char *environment_workspace(Pool *pool, const CellPlan *plan);

/* Sets this process's variables. They point into `pool`, which must never end. The cause of a
 * failure is in errno. */
MUST_CHECK bool environment_set(Pool *pool, const CellPlan *plan, const Job *job);
