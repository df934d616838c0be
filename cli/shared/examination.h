/* What `verify` and `collect` have in common. */
#pragma once

#include "cli/shared/session.h"
#include "examiner/examine.h"

/* With no base. */
RunContext examination_context(const Session *session);
/* Prints it, and sets the status. */
void examination_show(const Session *session, const Examination *examination);
