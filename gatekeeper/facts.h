/* What the ledger says that bears on a decision about one snapshot. Each member is gathered by one
 * rule, and its type is described in that rule's header. fact_gathering.h builds the whole. */
#pragma once

#include "gatekeeper/approvals.h"
#include "gatekeeper/event.h"
#include "gatekeeper/rules/attempts.h"
#include "gatekeeper/rules/bases.h"
#include "gatekeeper/rules/controls.h"
#include "gatekeeper/rules/delivered_promises.h"
#include "gatekeeper/rules/evidence.h"
#include "gatekeeper/rules/incidents.h"
#include "gatekeeper/rules/overrides.h"
#include "gatekeeper/rules/pins.h"
#include "gatekeeper/rules/questions.h"
#include "gatekeeper/rules/revocations.h"
#include "gatekeeper/rules/runs.h"

enum { MOST_RULES = 32 };

/* What a rule's facts are about. To save time, a reader skips the topics that it does not need. */
typedef enum {
    TOPIC_LEDGER = 1 << 0,
    TOPIC_SNAPSHOT = 1 << 1,
    TOPIC_CHANGES = 1 << 2,
    TOPIC_COSTLY = 1 << 3, /* like TOPIC_LEDGER, but costs a signature check for each release */
    TOPIC_QUESTIONS = 1 << 4,
    TOPIC_LINEAGE = 1 << 5, /* what the snapshot inherits from earlier ones */
} FactTopic;

/* Zeroed facts are those of an empty ledger, and follow every topic and every change. */
struct Facts {
    unsigned skipped;   /* a set of FactTopic */
    const char *change; /* the only change that is followed in full, or NULL for all */
    /* The facts that the ledger would give without the entries of compromised keys; NULL if there
     * is no such key. */
    Facts *uncompromised;

    /* About the whole project. */
    Approvals approvals;
    size_t principals; /* how many principals have a key that may sign */
    Incidents incidents;
    Strings delivered; /* the promises that a `deliver` entry names */
    VEC(ControlRun) controls;
    VEC(Question) questions;
    PinFacts pins;
    uint64_t edition; /* the highest that a decision has named, or 0 */

    /* About changes. A change is a name that the principal or CI gives to one piece of work. */
    AttemptFacts attempts;
    Map runs; /* ChangeRuns, by change */

    /* About this snapshot alone. */
    Digest snapshot;
    const Lineage *lineage;  /* where it comes from, or NULL */
    BaseSearch *bases;       /* the candidates for its base, or NULL */
    Pinning pinning;         /* the pin and base for which results count */
    Digest landed_reference; /* the reference of the warrant that it builds on, if any */
    Inheritances inheritances;
    Strings landed;             /* the promises in `inheritances` */
    Map histories;              /* History, by check digest */
    Strings attempted_promises; /* that it claimed in a run of hidden checks */
    VEC(Override) overrides;
    VEC(Signoff) signoffs;
    VEC(Revocation) revocations;

    void *own[MOST_RULES]; /* see rule_facts in rule.h; a copy of the facts shares them */
};

/* Whether the entries of this change are followed in full. `change` is empty for an entry that
 * names none. */
bool facts_follow_change(const Facts *facts, const char *change);
