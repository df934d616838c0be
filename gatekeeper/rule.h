/* The rules that make a decision. Each has a file under rules/ and a row in rule_table.c.
 *
 * A new rule must not judge the decisions that a release has already made, or an audit would call
 * them false. So its `since` is an edition that no release has had. The first such change after a
 * release adds that edition to decision.h.
 *
 * A rule works in two phases. While the ledger is read, `follow` gathers the rule's facts from the
 * entries. When a gate is asked, `judge` looks at the facts and calls gate_deny if the rule is not
 * met. A gate grants if no rule denies.
 *
 * A rule can only add reasons and bind more checks. (A gate "binds" a check when it demands that
 * the check has passed.) So no rule, not even an extra's, can let through what another one
 * denies. */
#pragma once

#include "gatekeeper/decision.h"

/* The state of one decision while the rules are asked. */
typedef struct GateContext GateContext;

struct GateContext {
    Pool *pool;
    const Baseline *baseline;
    const Facts *facts;
    const Request *request;
    Decision *decision;  /* rules note in it what they have relied on */
    const bool *pending; /* for each promise */

    /* Each of these has an element for each check of the baseline. */
    bool *bound_by_gate;           /* the gate that is being judged binds it */
    bool *bound_by_any;            /* any of the gates judged so far binds it */
    const Finding **fallback_pass; /* its latest pass, if the most isolated one is too old */

    struct GateProgress *progress; /* private to gate.c */
};

/* A set of types of entry, such as TYPE(VERIFY) | TYPE(REOPEN). */
typedef uint64_t EntryTypes;
#define TYPE(name) ((EntryTypes)1 << ENTRY_##name)

/* A rule leaves out the members that it does not need. */
typedef struct Rule {
    Edition since; /* the first edition in which it judges; its facts are gathered for all */

    EntryTypes reads;
    FactTopic topic;
    /* Takes each entry of a type in `reads`, in order. False if it is malformed or damaged. */
    bool (*follow)(Pool *pool, Facts *facts, Event *event);
    /* For a rule that reads decisions: whether following this decision can change its facts. An
     * audit skips the decisions that cannot, which are most of a ledger. */
    bool (*learns_from)(const Facts *facts, const json_t *decision);
    /* For an extra's rule: adds the stored files that one of its entries names. False if the entry
     * is malformed. */
    bool (*list_files)(Pool *pool, const Entry *entry, Digests *files);
    /* Takes back whatever a compromised key has allowed, such as a pass or an approval. Whatever
     * the key has forbidden, such as by a failure or a revocation, stays in force. */
    void (*void_key)(Pool *pool, Facts *facts, const Digest *key);
    /* Changes its facts as if the change's open run had ended well; see runs_suppose_end. */
    void (*suppose_run_ended)(Facts *facts, const char *change);

    bool judges_prior_gates; /* it also judges the gates under `after` */
    void (*judge)(GateContext *context, const Gate *gate);
    /* For an extra's rule: adds its rebuttals. Those of the core are in rebuttals.c. */
    void (*rebut)(Pool *pool, const Baseline *baseline, const Facts *facts,
                  const Decision *decision, Reasons *rebuttals);
    /* Adds members to the entry that records a decision. */
    void (*record)(json_t *data, const Decision *decision);
    /* Adds the keys whose compromise withdraws a warrant. */
    void (*relied_on)(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys);
} Rule;

/* In the order in which they are asked, and ended by NULL. */
extern const Rule *const *const RULES;

/* A rule may keep facts of a type that only it knows. This gives them for reading, or NULL while no
 * entry has concerned the rule. */
const void *rule_facts(const Facts *facts, const Rule *rule);
/* Gives those facts for changing, and allocates them zeroed the first time. */
void *rule_facts_to_change(Pool *pool, Facts *facts, const Rule *rule, size_t size);
/* A rule may note in a decision what it has found, for its other functions and its views. */
void rule_note(Decision *decision, const Rule *rule, const void *note);
/* The rule's note, or NULL if it has made none. */
const void *rule_noted(const Decision *decision, const Rule *rule);

/* For a rule's `judge`: denies the gate that is being judged. */
void gate_deny(GateContext *context, Reason reason);
/* For a rule's `judge`: demands that the check has passed. */
void gate_bind(GateContext *context, const Check *check);
/* Asks the rules about a gate, unless that has been done. True if none denies. */
bool gate_grants(GateContext *context, const Gate *gate);
