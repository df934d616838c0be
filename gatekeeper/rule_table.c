#include "gatekeeper/rule.h"

_Static_assert(ENTRY_TYPE_COUNT <= 8 * sizeof(EntryTypes), "each type of entry needs a bit");

static const Rule *table[MOST_RULES + 1];
static size_t row_count;
const Rule *const *const RULES = table;

static void add_row(const Rule *rule) {
    if (row_count == MOST_RULES)
        die("the table of rules is full");
    table[row_count++] = rule;
}

/* A policy or a ledger that needs a missing extra is refused before any rule is asked. */
static void add_extra(ExtraId extra) {
    if (extra_get(extra)->rule)
        add_row(extra_get(extra)->rule);
}

#define ROW(rule)                                                                                  \
    do {                                                                                           \
        extern const Rule rule;                                                                    \
        add_row(&(rule));                                                                          \
    } while (false)

/* This runs before main, since only the linker knows which extras are there. */
__attribute__((constructor)) static void fill_table(void) {
    /* The core. Selection and incidents bind checks, so they come before the evidence. */
    ROW(RULE_APPROVAL);
    ROW(RULE_PRIOR_GATES);
    ROW(RULE_QUORUM);
    ROW(RULE_REVOCATIONS);
    ROW(RULE_ATTEMPTS);
    ROW(RULE_SELECTION);
    ROW(RULE_INCIDENTS);
    ROW(RULE_PINS);
    ROW(RULE_EVIDENCE);
    ROW(RULE_COVERAGE);

    /* What a policy may add. The ledger keeps reasons in this order, and an audit compares it. */
    ROW(RULE_CONTROLS);
    add_extra(EXTRA_MUTATION);
    add_extra(EXTRA_CONTRACTS);
    ROW(RULE_SIGNOFFS);
    add_extra(EXTRA_OUTCOMES);

    /* This rule acts only if no other has denied, so it must come after all that can. */
    ROW(RULE_COMPROMISED_KEYS);

    /* These gather facts, and give no reason. */
    ROW(RULE_BASES);
    ROW(RULE_DELIVERED_PROMISES);
    ROW(RULE_OVERRIDES);
    ROW(RULE_RUNS);
    ROW(RULE_QUESTIONS);
    ROW(RULE_EDITIONS);
}

static size_t place_of(const Rule *rule) {
    for (size_t place = 0; place < row_count; place++)
        if (table[place] == rule)
            return place;
    die("a rule is not in the table");
}

const void *rule_facts(const Facts *facts, const Rule *rule) {
    return facts->own[place_of(rule)];
}

void *rule_facts_to_change(Pool *pool, Facts *facts, const Rule *rule, size_t size) {
    void **own = &facts->own[place_of(rule)];
    if (!*own)
        *own = pool_alloc(pool, 1, size);
    return *own;
}

void rule_note(Decision *decision, const Rule *rule, const void *note) {
    decision->own[place_of(rule)] = note;
}

const void *rule_noted(const Decision *decision, const Rule *rule) {
    return decision->own[place_of(rule)];
}
