/* --shard and --bundle, for verify and mutate. */
#pragma once

#include "cli/shared/output_file.h"
#include "examiner/record/shard_bundle.h"

typedef struct {
    Shard shard; /* its count is 0 without these options */
    const Key *key;
    OutputFile *destination;
} ShardOutput;

/* Finds out before the work that its bundle could not be written. */
MUST_CHECK bool shard_open(const Session *session, ShardOutput *output, Error *error);
/* Says nothing of the work, and frees it. It adds the baseline and the shard to `bundle`. */
MUST_CHECK bool shard_finish(const Session *session, const ShardOutput *output, Bundle bundle,
                             json_t *work, Error *error);
