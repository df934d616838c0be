/* Storing again, from the workspace's repository, the snapshots that an entry rests on. */
#pragma once

#include "cli/shared/session.h"

/* The entry's own if another machine has taken it, and the base of its pinned tests if this one
 * lacks it. The ledger is open. */
MUST_CHECK bool rebuild_snapshots(const Session *session, const Entry *entry, Error *error);
