/* Recording a mutation run, whether it was made here or by shards. */
#pragma once

#include "cli/shared/session.h"
#include "extras/mutation/program/mutate.h"

/* Also prints it, and sets the status. */
MUST_CHECK bool mutation_record(Session *session, Mutation *mutation, Error *error);
/* For bundles in which every shard is present. */
MUST_CHECK bool mutation_collect(Session *session, const Bundle *bundles, size_t count,
                                 Error *error);
