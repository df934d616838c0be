/* The snapshots of one change that have failed hidden checks, or may have. */
#pragma once

#include "base/index.h"
#include "ledger/record.h"

typedef struct {
    Index snapshots;
    size_t count; /* since the last reset */
    size_t total;
} Attempts;

/* Hidden checks are about to run on it. It counts until their outcome follows. */
void attempts_announce(Pool *pool, Attempts *attempts, uint64_t seq, const Digest *snapshot);
/* `reset` is the entry of the last reset, or 0. */
void attempts_settle(Pool *pool, Attempts *attempts, uint64_t seq, const Digest *snapshot,
                     HiddenOutcome outcome, uint64_t reset);
