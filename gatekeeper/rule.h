/* The table of rules. Every fact and every reason for a denial comes from one of its rows, each of
 * which has a file under rules/.
 *
 * A row can only add reasons and bind more checks. So whatever the core's rows deny stays denied,
 * whatever the others say. */
#pragma once

#include "gatekeeper/decision.h"

/* The state of one decision while the rows are asked. */
typedef struct GateContext GateContext;

struct GateContext {
    Pool *pool;
    const Baseline *baseline;
    const Facts *facts;
    const Request *request;
    Decision *decision;  /* rows note in it what they have relied on */
    const bool *pending; /* for each promise */

    /* For each check. */
    bool *binds;             /* the gate that is being judged binds it */
    bool *binding;           /* some gate so far does */
    const Finding **fresher; /* a pass that is relied on because the best one is too old */

    struct GateProgress *progress;
};

typedef uint64_t EntryTypes;
#define TYPE(name) ((EntryTypes)1 << ENTRY_##name)

/* A row leaves out the members that it has no use for. */
typedef struct {
    Edition since; /* the first in which it judges; its facts are gathered for all */

    EntryTypes reads;
    FactTopic topic;
    /* Takes the entries of those types in turn. False if one is malformed or damaged. */
    bool (*follow)(Pool *pool, Facts *facts, Event *event);
    /* Takes back what a compromised key has allowed. What it has forbidden stands. */
    void (*void_key)(Pool *pool, Facts *facts, const Digest *key);

    bool judges_prior_gates; /* those under `after`, as well as the one that is asked */
    void (*judge)(GateContext *context, const Gate *gate);
    /* Adds the keys whose compromise withdraws a warrant. */
    void (*relied_on)(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys);
} Rule;

extern const Rule RULE_APPROVAL, RULE_PRIOR_GATES, RULE_QUORUM, RULE_REVOCATIONS, RULE_ATTEMPTS,
    RULE_SELECTION, RULE_INCIDENTS, RULE_EVIDENCE, RULE_PINS, RULE_BASES, RULE_LANDINGS,
    RULE_COVERAGE, RULE_CONTROLS, RULE_MUTATION, RULE_VIOLATIONS, RULE_GUARDED_FILES,
    RULE_SOUND_BASE, RULE_RUNS, RULE_SIGNOFFS, RULE_BONDS, RULE_COMPROMISED_KEYS, RULE_OVERRIDES,
    RULE_QUESTIONS, RULE_EDITIONS;

/* In the order in which they are asked, and ended by NULL. */
extern const Rule *const RULES[];

/* For rows. */
void gate_deny(GateContext *context, Reason reason);
void gate_bind(GateContext *context, const Check *check);
/* Asks the rows about a gate, unless that has been done. Tells whether none had a reason. */
bool gate_grants(GateContext *context, const Gate *gate);
