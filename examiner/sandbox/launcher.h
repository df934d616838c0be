/* The launcher: the one child that warrant starts for a run. It enters a user and a mount
 * namespace, builds the staging root, and then forks a supervisor for each job.
 * launcher_protocol.h lists the messages that drive it. */
#pragma once

#include "examiner/sandbox/launcher_protocol.h"

/* What main does if the program was started under the name SANDBOX_LAUNCHER. */
_Noreturn void launcher_main(void);
