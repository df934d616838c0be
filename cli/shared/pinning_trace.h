/* Finds where a snapshot comes from in git: its lineage. Call one of these after session_list and
 * before session_read, which chooses the pin and the base by the lineage. */
#pragma once

#include "cli/shared/session_type.h"

/* Asks git for the lineage of the session's tree, unless that has been done. It sets the session's
 * lineage, and with --merge-into its target. */
MUST_CHECK bool pinning_trace(Session *session, Error *error);
/* The same, but only if the project has a check that is held to pinned tests, or a pending
 * promise. */
MUST_CHECK bool pinning_trace_if_needed(Session *session, Error *error);
