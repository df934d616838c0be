/* How commands have a snapshot's files held to a contract. The extra "contracts" does the work.
 *
 * The files that an agent may not write must stay as they were in the change's base. A command that
 * sets a base calls guard_take_base, and one that records a snapshot calls guard_compare. Each puts
 * the resulting Guard into its ledger entry. */
#pragma once

#include "examiner/read_facts.h"
#include "examiner/snapshot/listing.h"
#include "policy/project.h"

/* A snapshot, as one change has come to it. */
typedef struct {
    const Project *project;
    const char *workspace;
    const char *change;
    Digest snapshot;
    bool is_commit;
    json_t *listing; /* may be NULL unless guard_is_needed */
} GuardScan;

typedef struct {
    uint64_t entry;
    const char *clause;
    const char *message;
    bool is_blocking;
    bool needs_principal; /* no edit and no later run can end it */
} StandingViolation;

typedef VEC(StandingViolation) StandingViolations;

/* Whether the baseline has a contract that limits what is written. */
bool guard_is_needed(const Baseline *baseline);

/* These three may be called only if guard_is_needed. */

/* Stages the listing in the store as a base. With a folder goes the commit checked out there. */
MUST_CHECK bool guard_take_base(const GuardScan *scan, Store *store, Base *base, Error *error);
/* Whether the ledger has ever recorded a base, even one that is now void. */
bool guard_has_any_base(const Facts *facts);
/* Whether the ledger has a base with which the change's next snapshot can be compared. */
bool guard_has_base_for(const Facts *facts, const char *change, bool is_commit);

/* Fills in `guard`, and records a violation if a forbidden file differs. Without a contract it does
 * nothing. The ledger is open for writing, and `facts` are of this change; they get the violation
 * too. A base that `guard` already has takes the place of the change's. */
MUST_CHECK bool guard_compare(Pool *pool, Ledger *ledger, Facts *facts, const GuardScan *scan,
                              Guard *guard, Error *error);
/* The violations that stand against this work. `change` and `commit` may be NULL. */
StandingViolations guard_violations(Pool *pool, const Facts *facts, const char *change,
                                    const Digest *snapshot, const char *commit);

/* The extra's side of the functions above. */
typedef struct ContractGuard {
    bool (*take_base)(const GuardScan *scan, Store *store, Base *base, Error *error);
    bool (*has_any_base)(const Facts *facts);
    bool (*has_base_for)(const Facts *facts, const char *change, bool is_commit);
    bool (*compare)(Pool *pool, Ledger *ledger, Facts *facts, const GuardScan *scan, Guard *guard,
                    Error *error);
    StandingViolations (*violations)(Pool *pool, const Facts *facts, const char *change,
                                     const Digest *snapshot, const char *commit);
} ContractGuard;
