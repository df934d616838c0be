/* What the ledger says that bears on a decision. Each member belongs to one row of the table in
 * rule.h, and is described in that row's header. */
#pragma once

#include "gatekeeper/approvals.h"
#include "gatekeeper/event.h"
#include "gatekeeper/rules/attempts.h"
#include "gatekeeper/rules/bases.h"
#include "gatekeeper/rules/controls.h"
#include "gatekeeper/rules/delivered_promises.h"
#include "gatekeeper/rules/evidence.h"
#include "gatekeeper/rules/guarded_files.h"
#include "gatekeeper/rules/incidents.h"
#include "gatekeeper/rules/overrides.h"
#include "gatekeeper/rules/pins.h"
#include "gatekeeper/rules/questions.h"
#include "gatekeeper/rules/revocations.h"
#include "gatekeeper/rules/unfinished_runs.h"
#include "gatekeeper/rules/violations.h"

enum { MOST_RULES = 32 };

/* What a row's facts are about. Readers leave out the topics that they have no use for. */
typedef enum {
    TOPIC_LEDGER = 1 << 0,
    TOPIC_SNAPSHOT = 1 << 1,
    TOPIC_CHANGES = 1 << 2,
    TOPIC_COSTLY = 1 << 3, /* of the whole ledger, but they cost a signature for each release */
    TOPIC_QUESTIONS = 1 << 4,
    TOPIC_LINEAGE = 1 << 5,
} FactTopic;

/* A zeroed one is that of an empty ledger, and follows every topic and every change. */
struct Facts {
    unsigned skipped;   /* topics */
    const char *change; /* the only one that is followed in full, or NULL */
    /* The facts that the ledger would give without the entries of compromised keys; NULL if there
     * is no such key. */
    Facts *uncompromised;

    Approvals approvals;
    size_t principals; /* how many have a key that may sign */
    Incidents incidents;
    Strings delivered;
    VEC(ControlRun) controls;
    VEC(Question) questions;
    PinFacts pins;
    uint64_t edition; /* the highest that a decision has named, or 0 */

    /* Of changes. A change is a name that the principal or CI gives to one piece of work. */
    AttemptFacts attempts;
    VEC(Violation) violations;
    GuardedFiles guarded;
    Map runs; /* ChangeRuns, by change */

    /* Of this snapshot alone. */
    Digest snapshot;
    const Lineage *lineage;  /* or NULL */
    BaseSearch *bases;       /* likewise */
    Pinning pinning;         /* under which its results are read */
    Digest landed_reference; /* that the warrant before it was earned under, if any */
    Inheritances inheritances;
    Strings landed;             /* the promises of those */
    Map histories;              /* History, by check digest */
    Strings attempted_promises; /* the promises that it was examined as delivering */
    VEC(Override) overrides;
    VEC(Signoff) signoffs;
    VEC(Revocation) revocations;

    void *own[MOST_RULES]; /* see rule_facts in rule.h; a copy of the facts shares them */
};

/* Whether the entries of this change are followed in full. `change` is empty for an entry that
 * names none. */
bool facts_follow_change(const Facts *facts, const char *change);
