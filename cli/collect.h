/* The first steps of `warrant collect`, whichever command has written the bundles. */
#pragma once

#include "cli/shared/session.h"
#include "examiner/record/shard_bundle.h"

typedef VEC(Bundle) Bundles;

typedef struct {
    Session session;
    Bundles bundles; /* at least one, all of one kind, and none twice */
    Strings missing; /* shards, as "2/4" */
} Collection;

MUST_CHECK bool collection_open(Call *call, Collection *collection, Error *error);
