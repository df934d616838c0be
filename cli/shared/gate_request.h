/* Makes the Request that a gate decides on: the snapshot's origin, its builder, and the risk of the
 * change. The session has its snapshot, and its ledger is open. */
#pragma once

#include "cli/shared/session.h"

/* Unless `paths` is NULL it gets the paths that have changed, if the policy has classes of risk. */
MUST_CHECK bool gate_request_make(const Session *session, const Gate *gate, Request *request,
                                  Strings *paths, Error *error);
/* What each gate would say now. */
MUST_CHECK bool gate_request_decide_all(const Session *session, const Decision **decisions,
                                        Error *error);
/* The builder's name: that of --as, else that of the change's latest run, else NULL. */
MUST_CHECK bool gate_request_builder(const Session *session, const char **builder, Error *error);
