/* What commands need in order to hold a snapshot to the pinned tests. */
#pragma once

#include "cli/shared/session.h"
#include "examiner/reference/pin_options.h"

/* Asks git where the session's tree comes from, unless that has been done. It sets the session's
 * lineage, and its target if there is one. */
MUST_CHECK bool pinning_trace(Session *session, Error *error);
/* The same, but only if the project has a check that is held to pinned tests, or a pending
 * promise. */
MUST_CHECK bool pinning_trace_if_needed(Session *session, Error *error);
/* Adds to a request what the snapshot is held to. The facts have been read. */
void pinning_request(const Session *session, Request *request);
/* The files of the latest pin, or NULL if there is none. The facts have been read. */
MUST_CHECK bool pinning_reference(Session *session, const Tree **tree, Error *error);
/* Stores the session's tree, and gives the pin of it but for what it has from earlier ones. The
 * store is held. */
MUST_CHECK bool pinning_take(Session *session, Pin *pin, Error *error);
/* Appends the pin, and adds it to the facts. The ledger is open for writing, and is closed. */
MUST_CHECK bool pinning_record(Session *session, const Pin *pin, Entry *entry, Error *error);
BaseOrigin pinning_origin(const Session *session);
/* Gives a run that is no examination the reference, if tests that a check brings need it to cross
 * the bridge. The facts have been read. */
MUST_CHECK bool pinning_serve_bridge(Session *session, RunOptions *options, Error *error);
