/* A bundle is one machine's share of a run, signed, for another machine to put on the ledger.
 *
 * The shard calls bundle_run_json and bundle_seal. The collector calls bundle_open,
 * bundle_check_snapshot, bundles_check_announced and bundle_read_run. */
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
    const char *change;  /* the change whose earlier failures the shard took into account */
    const json_t *work;
} Bundle;

/* Signs `work` together with the members of `bundle` from `snapshot` to `change`. Frees `work`. */
Buf bundle_seal(Pool *pool, const Bundle *bundle, json_t *work, const Key *key);
/* Reads a bundle. Fails unless its signer is an examiner who may sign the open ledger's next entry.
 */
MUST_CHECK bool bundle_open(Pool *pool, const char *file, const Ledger *ledger, Bundle *bundle,
                            Error *error);
MUST_CHECK bool bundle_check_snapshot(const Bundle *bundle, const Digest *snapshot, Error *error);
/* Fails unless each bundle's shard began by writing an entry to this open ledger. A shard that had
 * only a copy of the ledger could have failed any number of times without a trace. */
MUST_CHECK bool bundles_check_announced(const Ledger *ledger, const Bundle *bundles, size_t count,
                                        Error *error);
/* Sets `seq` to the entry of the open ledger that has recorded the bundle, or to 0. */
MUST_CHECK bool bundle_find(const Ledger *ledger, const Bundle *bundle, uint64_t *seq,
                            Error *error);

/* The `work` of a shard of `verify`. The run's options must have kept the checks' outputs. */
json_t *bundle_run_json(const Run *run);
/* The reverse of bundle_run_json. Stages the outputs in `store`, and leaves run->snapshot zero. */
MUST_CHECK bool bundle_read_run(Pool *pool, const Bundle *bundle, const Baseline *baseline,
                                Store *store, Run *run, Error *error);
