/* What PID 1 does once the cell is confined: it starts the job's services, then the job's command,
 * and waits for the command to end. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

/* Runs the job to its end, reaping orphans meanwhile, and fills in the last report. */
void command_run(const CellPlan *plan, const Job *job, int channel, CellReport *report);
