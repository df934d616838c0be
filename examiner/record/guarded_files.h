/* The files that a contract does not let an agent write, and whether they are still as they were
 * when the change began. */
#pragma once

#include "examiner/read_facts.h"
#include "examiner/snapshot/listing.h"
#include "policy/project.h"

MUST_CHECK bool guard_list(Pool *pool, const Tree *tree, json_t **listing, Error *error);
/* Whether the baseline has a contract that limits what is written. */
bool guard_is_needed(const Baseline *baseline);

/* A snapshot, as one change has come to it. */
typedef struct {
    const Project *project;
    const char *workspace;
    const char *change;
    Digest snapshot;
    bool is_commit;
    json_t *listing; /* may be NULL where no guard is needed */
} GuardScan;

/* Stages it as a base. With a folder goes the commit that is checked out there. */
MUST_CHECK bool guard_begin(const GuardScan *sighting, Store *store, Base *base, Error *error);
/* Records a violation if need be. The ledger is open for writing, and `facts` are of this change;
 * they get the violation too. A base that `guard` already has takes the place of the change's. */
MUST_CHECK bool guard_judge(Pool *pool, Ledger *ledger, Facts *facts, const GuardScan *sighting,
                            Guard *guard, Error *error);
