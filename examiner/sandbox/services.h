/* Starts a job's services in its cell, one after another, and waits until each is ready. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

/* On failure, `report` names the service and has the error. */
MUST_CHECK bool services_start(const CellPlan *plan, const Services *services, int channel,
                               CellReport *report);
