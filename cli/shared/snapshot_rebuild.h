/* Storing again, from the workspace's repository, the snapshots that an entry rests on. */
#pragma once

#include "cli/shared/session.h"

/* Rebuilds the entry's snapshot if another machine has taken it, and each base of its pinned tests
 * that this machine lacks. The ledger is open. */
MUST_CHECK bool rebuild_snapshots(const Session *session, const Entry *entry, Error *error);
