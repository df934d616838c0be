/* Starts one program as a child of a cell's PID 1: the job's command, a service, or a service's
 * test of readiness. It forks by itself, because the child has work to do before execve. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

#include <sys/types.h>

typedef enum {
    PROGRAM_INHERITS, /* it has the standard streams of PID 1 */
    PROGRAM_SILENT,   /* it has /dev/null */
    PROGRAM_ON_TERMINAL,
    PROGRAM_ON_PIPES,
} ProgramStreams;

/* On whose behalf a program is started. */
typedef struct {
    const CellPlan *plan;
    int channel;    /* to the supervisor */
    size_t service; /* from 1; 0 for the job's own command */
} ProgramOwner;

/* Returns once execve has succeeded or failed. */
MUST_CHECK bool program_start(const ProgramOwner *owner, const Strings *command,
                              ProgramStreams streams, pid_t *pid, Error *error);
