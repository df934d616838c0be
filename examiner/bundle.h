/* One machine's share of a run, signed, for another to put on the ledger. */
#pragma once

#include "examiner/run.h"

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
    const json_t *work;
} Bundle;

/* Of `bundle`, the snapshot, baseline, shard and kind. Frees `work`. */
Buf bundle_seal(Pool *pool, const Bundle *bundle, json_t *work, const Key *key);
/* Fails unless an examiner who may sign the open ledger's next entry has signed it. */
MUST_CHECK bool bundle_open(Pool *pool, const char *file, const Ledger *ledger, Bundle *bundle,
                            Error *error);
MUST_CHECK bool bundle_check_snapshot(const Bundle *bundle, const Digest *snapshot, Error *error);
/* Whether `bytes` are a bundle of the same snapshot and baseline, with a failure. They are not
 * vouched for. */
bool bundle_is_failed_twin(const Buf *bytes, const Bundle *bundle);
/* The entry of an open ledger that has recorded it, or 0. */
MUST_CHECK bool bundle_find(const Ledger *ledger, const Bundle *bundle, uint64_t *seq,
                            Error *error);

/* The work of a shard of `verify`, whose order has kept the outputs; and the way back, which leaves
 * the snapshot zero and stages the outputs in `store`. */
json_t *bundle_run_json(const Run *run);
MUST_CHECK bool bundle_read_run(Pool *pool, const Bundle *bundle, const Baseline *baseline,
                                Store *store, Run *run, Error *error);
