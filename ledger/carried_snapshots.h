/* The snapshots that go to a remote with the entries, because later runs take tests from them. */
#pragma once

#include "ledger/entry.h"

/* Adds a pin's snapshots, and a warrant's if it is a base that no commit can give again. */
void carried_snapshots(Pool *pool, const Entry *entry, Digests *snapshots);
/* The same for each of a ledger's lines. */
MUST_CHECK bool carried_by_lines(Pool *pool, const Buf *lines, Digests *snapshots, Error *error);
