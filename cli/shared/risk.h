/* Finding what a snapshot changes, and the classes of risk that this puts it in. */
#pragma once

#include "cli/shared/session.h"
#include "examiner/read_facts.h"
#include "gatekeeper/risk_demands.h"

/* The session has a snapshot and an open ledger. `paths` gets the paths that have changed. */
MUST_CHECK bool risk_assess(const Session *session, const Gate *gate,
                            const LatestWarrants *warrants, Risk *risk, Strings *paths,
                            Error *error);
