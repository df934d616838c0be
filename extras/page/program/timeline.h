/* The recent past of one change: the snapshots that were last examined, and the latest warrants.
 * One walk finds them, and only their lines are parsed. */
#pragma once

#include "gatekeeper/facts.h"
#include "ledger/ledger.h"

enum { TIMELINE_MOST_SNAPSHOTS = 24, TIMELINE_MOST_WARRANTS = 3 };

typedef struct {
    uint64_t seq; /* its latest verify for the change */
    int64_t time;
    Facts facts; /* only what has happened to its checks */
} Examined;

typedef struct {
    VEC(Examined) snapshots; /* oldest first */
    size_t left_out;         /* how many came before those */
    VEC(Entry) warrants;     /* newest first */
} Timeline;

/* Of an open ledger. Each action has at most one warrant here: its latest for `snapshot`, or else
 * its latest. */
MUST_CHECK bool timeline_read(Pool *pool, const Ledger *ledger, const char *change,
                              const Digest *snapshot, Timeline *timeline, Error *error);
