/* One machine's share of a run, signed, for another to put on the ledger. */
#pragma once

#include "examiner/run/run.h"

enum { SHARD_MOST = 10000 };
#define LARGEST_BUNDLE GIB

typedef struct {
    uint64_t index; /* from 1 */
    uint64_t count; /* 0 if the work is not shared */
} Shard;

/* Whether the piece of work at `place` is this shard's. */
bool shard_has(Shard shard, size_t place);

typedef struct {
    const char *file;
    Buf bytes;
    Origin origin;
    Digest snapshot;
    Digest baseline;
    Shard shard;
    bool is_mutation;
    /* These two only for `verify`. */
    Digest announcement; /* the digest of the entry with which its shard began */
    const char *change;  /* whose failures it took into account */
    const json_t *work;
} Bundle;

/* Of `bundle`, all from the snapshot to the change. Frees `work`. */
Buf bundle_seal(Pool *pool, const Bundle *bundle, json_t *work, const Key *key);
/* Fails unless an examiner who may sign the open ledger's next entry has signed it. */
MUST_CHECK bool bundle_open(Pool *pool, const char *file, const Ledger *ledger, Bundle *bundle,
                            Error *error);
MUST_CHECK bool bundle_check_snapshot(const Bundle *bundle, const Digest *snapshot, Error *error);
/* Fails unless each one's shard began with an entry of this open ledger. One that had only a copy
 * could have failed there, any number of times, without a trace. */
MUST_CHECK bool bundles_check_announced(const Ledger *ledger, const Bundle *bundles, size_t count,
                                        Error *error);
/* The entry of an open ledger that has recorded it, or 0. */
MUST_CHECK bool bundle_find(const Ledger *ledger, const Bundle *bundle, uint64_t *seq,
                            Error *error);

/* The work of a shard of `verify`, whose order has kept the outputs; and the way back, which leaves
 * the snapshot zero and stages the outputs in `store`. */
json_t *bundle_run_json(const Run *run);
MUST_CHECK bool bundle_read_run(Pool *pool, const Bundle *bundle, const Baseline *baseline,
                                Store *store, Run *run, Error *error);
