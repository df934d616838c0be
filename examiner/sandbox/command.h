/* Running a job's services and its command, with their fixed environment. */
#pragma once

#include "examiner/sandbox/cell.h"

/* Runs the job to its end, reaping orphans meanwhile, and fills in the last report. */
void command_run(const CellPlan *plan, const Job *job, int channel, CellReport *report);
