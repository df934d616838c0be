/* The process that sees one check through: it starts the cells, collects the output, enforces the
 * limits, and reports the outcome once nothing of the check is left running. */
#pragma once

#include "examiner/sandbox/cell.h"
#include "examiner/sandbox/launcher.h"

_Noreturn void warden_main(const Site *site, const JobTerms *terms, const int fds[static JOB_FDS]);
/* Reports that no warden could be started. */
void warden_refuse(int reply, const Error *error);
