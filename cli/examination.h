/* What `verify` and `collect` have in common. */
#pragma once

#include "cli/session.h"
#include "examiner/examine.h"

/* With no base. */
Occasion examination_occasion(const Session *session);
/* Prints it, and sets the status. */
void examination_show(const Session *session, const Examination *examination);
