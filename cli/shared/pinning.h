/* What commands need in order to hold a snapshot to the pinned tests, and to make a pin. */
#pragma once

#include "cli/shared/pinning_trace.h"
#include "cli/shared/session.h"
#include "examiner/reference/pin_options.h"

/* Adds to a request the pin and the base that the snapshot is held to. The facts have been read. */
void pinning_request(const Session *session, Request *request);
/* The files of the latest pin, or NULL if there is none. The facts have been read. */
MUST_CHECK bool pinning_reference(Session *session, const Tree **tree, Error *error);
/* Stores the session's tree, and fills in the snapshot and the checkout of a new pin. The caller
 * holds the store. */
MUST_CHECK bool pinning_take(Session *session, Pin *pin, Error *error);
/* Appends the pin to the ledger, which is open for writing, closes the ledger, and adds the pin to
 * the facts. */
MUST_CHECK bool pinning_record(Session *session, const Pin *pin, Entry *entry, Error *error);
/* Where to get the files of a base that is not in the store. */
BaseOrigin pinning_origin(const Session *session);
/* For a run outside `verify`. Sets `options->reference` to the latest pin's files if a pinned check
 * has split isolation, and so needs them to cross the bridge. The facts have been read. */
MUST_CHECK bool pinning_serve_bridge(Session *session, RunOptions *options, Error *error);
