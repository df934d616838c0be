/* A count of the snapshots that have failed hidden checks, or may have. */
#pragma once

#include "base/index.h"
#include "ledger/record.h"

typedef struct {
    bool has_failed;
    size_t open;    /* announcements that no outcome has followed */
    uint64_t since; /* the entry from which it counts */
} Attempt;

typedef struct {
    Index snapshots;
    uint64_t reset; /* the entry from which `count` counts, or 0 */
    size_t count;
    size_t total;
} AttemptCount;

/* Hidden checks are about to run on it. It counts until their outcome follows. */
void attempt_announce(Pool *pool, AttemptCount *count, uint64_t seq, const Digest *snapshot);
/* Takes a failure, a pass, or a run that was blocked. */
void attempt_settle(Pool *pool, AttemptCount *count, uint64_t seq, const Digest *snapshot,
                    HiddenOutcome outcome);
/* A zeroed one if nothing is known of it. */
Attempt attempt_of(const AttemptCount *count, const Digest *snapshot);
