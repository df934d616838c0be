#include "gatekeeper/rule.h"

_Static_assert(ENTRY_TYPE_COUNT <= 8 * sizeof(EntryTypes), "each type of entry needs a bit");

const Rule *const RULES[] = {
    /* The core. Selection and incidents bind checks, so they come before the evidence. */
    &RULE_APPROVAL,
    &RULE_PRIOR_GATES,
    &RULE_QUORUM,
    &RULE_REVOCATIONS,
    &RULE_ATTEMPTS,
    &RULE_SELECTION,
    &RULE_INCIDENTS,
    &RULE_PINS,
    &RULE_EVIDENCE,
    &RULE_COVERAGE,

    /* The quality of the checks. */
    &RULE_CONTROLS,
    &RULE_MUTATION,

    /* Contracts. Violations look at the guarded files as they were before an entry. */
    &RULE_VIOLATIONS,
    &RULE_GUARDED_FILES,
    &RULE_SOUND_BASE,
    &RULE_RUNS,

    /* Risk. */
    &RULE_SIGNOFFS,
    &RULE_BONDS,

    /* It has something to say only where no other has. */
    &RULE_COMPROMISED_KEYS,

    /* These have facts, and give no reason. */
    &RULE_BASES,
    &RULE_LANDINGS,
    &RULE_OVERRIDES,
    &RULE_QUESTIONS,
    &RULE_EDITIONS,
    NULL,
};
