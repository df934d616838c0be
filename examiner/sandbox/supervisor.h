/* The process that sees one check through: it starts the cells, collects the output, enforces the
 * limits, and reports the outcome once nothing of the check is left running. */
#pragma once

#include "examiner/sandbox/cell.h"
#include "examiner/sandbox/launcher.h"

_Noreturn void supervisor_main(const Site *site, const JobSettings *terms,
                               const int fds[static JOB_FDS]);
/* Reports that no supervisor could be started. */
void supervisor_refuse(int reply, const Error *error);
