/* A count of the snapshots that have failed hidden checks, or may have. */
#pragma once

#include "base/map.h"
#include "ledger/entry_data.h"

typedef struct {
    bool has_failed;
    size_t open;    /* announcements that no outcome has followed */
    uint64_t since; /* the entry from which it counts */
    /* How often it was announced, as a whole and for each shard; and how many runs that makes after
     * the first. */
    size_t announcements;
    Map shards;
    size_t repeats;
} Attempt;

typedef struct {
    Map snapshots;
    uint64_t reset; /* the entry from which `count` counts, or 0 */
    size_t count;
    size_t total;
    size_t repeats; /* of the snapshots that count */
} AttemptCount;

/* Hidden checks are about to run on it. It counts until their outcome follows. `shard` is 0 for a
 * whole run. */
void attempt_announce(Pool *pool, AttemptCount *count, uint64_t seq, const Digest *snapshot,
                      uint64_t shard);
/* Takes a failure, a pass, or a run that was blocked. */
void attempt_settle(Pool *pool, AttemptCount *count, uint64_t seq, const Digest *snapshot,
                    HiddenOutcome outcome);
/* A zeroed one if nothing is known of it. */
Attempt attempt_of(const AttemptCount *count, const Digest *snapshot);
