/* What `verify` and `collect` have in common. */
#pragma once

#include "cli/shared/session.h"
#include "examiner/examine.h"

/* The context of a run, from the options. The caller sets its base. */
RunContext examination_context(const Session *session);
/* Prints the results for the call's audience, and sets the exit status. */
void examination_show(const Session *session, const Examination *examination);
