/* Counts the snapshots that have failed hidden checks, or may have.
 *
 * A run is announced on the ledger before it starts (attempt_announce), and its snapshot counts as
 * failed until an outcome says otherwise (attempt_settle). So a builder gains nothing by breaking
 * off a run that is going badly. */
#pragma once

#include "base/map.h"
#include "ledger/entry_data.h"

/* What is known of the runs of one snapshot. */
typedef struct {
    bool has_failed;
    size_t open;          /* announcements that no outcome has followed */
    uint64_t since;       /* the entry from which the snapshot counts */
    size_t announcements; /* of whole runs */
    Map shards;           /* the number of announcements, by shard */
    size_t repeats;       /* runs after the first; all shards together make one run */
} Attempt;

typedef struct {
    Map snapshots;  /* Attempt, by snapshot */
    uint64_t reset; /* the entry of the latest reset, or 0 */
    size_t count;   /* the snapshots that began to count after that reset */
    size_t total;   /* all snapshots that count */
    size_t repeats; /* the sum of their `repeats` */
} AttemptCount;

/* Notes that hidden checks are about to run on a snapshot. `shard` is 0 for a whole run. */
void attempt_announce(Pool *pool, AttemptCount *count, uint64_t seq, const Digest *snapshot,
                      uint64_t shard);
/* Notes how a run ended: it failed, passed or was blocked. */
void attempt_settle(Pool *pool, AttemptCount *count, uint64_t seq, const Digest *snapshot,
                    HiddenOutcome outcome);
/* A zeroed Attempt if nothing is known of the snapshot. */
Attempt attempt_of(const AttemptCount *count, const Digest *snapshot);
