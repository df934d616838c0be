/* What `verify` and `collect` have in common. */
#pragma once

#include "cli/session.h"
#include "examiner/examine.h"

/* With no base. */
Occasion examination_occasion(const Session *session);
/* For a session whose workspace is listed. */
MUST_CHECK bool examination_find_base(const Session *session, Occasion *occasion, Error *error);
/* Prints it, and sets the status. */
void examination_show(const Session *session, const Examination *examination);
