/* The table of rules. Every fact and every reason for a denial comes from one of its rows, each of
 * which has a file under rules/. A new rule is one such file, and one line in rule_table.c.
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
typedef struct Rule {
    Edition since; /* the first in which it judges; its facts are gathered for all */

    EntryTypes reads;
    FactTopic topic;
    /* Takes the entries of those types in turn. False if one is malformed or damaged. */
    bool (*follow)(Pool *pool, Facts *facts, Event *event);
    /* For a row that reads decisions: whether this one can change its facts. An audit then skips
     * the others, which are most of a ledger. */
    bool (*learns_from)(const Facts *facts, const json_t *decision);
    /* For an extra's row: adds the stored files that one of its entries names. False if the entry
     * is malformed. */
    bool (*list_files)(Pool *pool, const Entry *entry, Digests *files);
    /* Takes back what a compromised key has allowed. What it has forbidden stands. */
    void (*void_key)(Pool *pool, Facts *facts, const Digest *key);

    bool judges_prior_gates; /* those under `after`, as well as the one that is asked */
    void (*judge)(GateContext *context, const Gate *gate);
    /* For an extra's row: adds its rebuttals. Those of the core are in rebuttals.c. */
    void (*rebut)(Pool *pool, const Baseline *baseline, const Facts *facts,
                  const Decision *decision, Reasons *rebuttals);
    /* Adds members to the entry that records a decision. */
    void (*record)(json_t *data, const Decision *decision);
    /* Adds the keys whose compromise withdraws a warrant. */
    void (*relied_on)(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys);
} Rule;

/* In the order in which they are asked, and ended by NULL. */
extern const Rule *const *const RULES;

/* A row may keep facts of a type that only it knows. This gives them for reading, or NULL while no
 * entry has concerned the row. */
const void *rule_facts(const Facts *facts, const Rule *rule);
/* The same for changing. They are made and zeroed if need be. */
void *rule_facts_to_change(Pool *pool, Facts *facts, const Rule *rule, size_t size);
/* A row may note in a decision what it has found, for its other functions and its views. */
void rule_note(Decision *decision, const Rule *rule, const void *note);
/* NULL if it has noted nothing. */
const void *rule_noted(const Decision *decision, const Rule *rule);

/* For rows. */
void gate_deny(GateContext *context, Reason reason);
void gate_bind(GateContext *context, const Check *check);
/* Asks the rows about a gate, unless that has been done. Tells whether none had a reason. */
bool gate_grants(GateContext *context, const Gate *gate);
