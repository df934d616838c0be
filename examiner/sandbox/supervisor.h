/* The supervisor: the process that sees one job through. It starts the job's cells, collects the
 * output, enforces the limits, and reports the outcome once nothing of the job is left running. */
#pragma once

#include "examiner/sandbox/cell_plan.h"
#include "examiner/sandbox/launcher_protocol.h"

_Noreturn void supervisor_main(const SandboxContext *context, const JobSettings *settings,
                               const int fds[static JOB_FDS]);
/* Reports that no supervisor could be started. */
void supervisor_refuse(int reply, const Error *error);
