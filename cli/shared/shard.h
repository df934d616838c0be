/* --shard and --bundle, for `verify` and `mutate`. Call shard_open, do the work, then call
 * shard_finish. */
#pragma once

#include "cli/shared/output_file.h"
#include "examiner/record/shard_bundle.h"

typedef struct {
    Shard shard; /* its count is 0 without these options */
    const Key *key;
    OutputFile *destination;
} ShardOutput;

/* Reads the options, loads the key and opens the file, so that no work is done for a bundle that
 * cannot be written. `destination` is NULL without --bundle. */
MUST_CHECK bool shard_open(const Session *session, ShardOutput *output, Error *error);
/* Adds the baseline and the shard to `bundle`, signs it with the results in `work`, and writes it.
 * It prints none of the results, and frees `work`. */
MUST_CHECK bool shard_finish(const Session *session, const ShardOutput *output, Bundle bundle,
                             json_t *work, Error *error);
