/* What steps of setup and checks have in common: their secrets, and the record of what they
 * printed. */
#pragma once

#include "examiner/stage.h"

/* Gives each named variable of the host as NAME=value. One that is not set is an error. */
MUST_CHECK bool task_fetch_secrets(Pool *pool, const Strings *names, Strings *secrets,
                                   Error *error);

typedef struct {
    Outcome outcome;
    Buf output; /* with no secret in it, and with a last word from us if it was stopped */
} TaskEnd;

/* For a job that has ended. `secrets` are all those of the run, since one step can leave its own in
 * the workspace for a check to print. */
MUST_CHECK bool task_collect(Pool *pool, const Ticket *ticket, const Strings *command,
                             const Strings *secrets, TaskEnd *end, Error *error);
