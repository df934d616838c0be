/* What is put to a gate: the snapshot's origin, its builder, and the risk of the change. */
#pragma once

#include "cli/shared/session.h"

/* For a session that has its snapshot, and whose ledger is open. `paths` may be NULL; else it gets
 * those that have changed, if the policy has classes of risk. */
MUST_CHECK bool request_make(const Session *session, const Gate *gate, Request *request,
                             Strings *paths, Error *error);
/* What each gate would say now. */
MUST_CHECK bool request_decide_all(const Session *session, const Decision **decisions,
                                   Error *error);
/* By --as, else by the change's latest run; or NULL. */
MUST_CHECK bool request_builder(const Session *session, const char **builder, Error *error);
