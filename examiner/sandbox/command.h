/* Running a check's command, with its fixed environment. */
#pragma once

#include "examiner/sandbox/cell.h"

/* Runs the job's script to its end, reaping orphans meanwhile, and fills in the report. */
void command_run(const CellPlan *plan, CellReport *report);
