/* The entries that grant a builder credit, and the bonds that warrants hold of it. */
#pragma once

#include "extras/outcomes/lib/outcome_entry.h"

typedef struct {
    Stamp stamp;
    const char *builder;
    uint64_t amount;
    bool is_void; /* its key has since been declared compromised */
} Credit;

/* A bond starts as held. It moves to one of the other states once, and stays there. */
typedef enum { BOND_HELD, BOND_HONORED, BOND_SLASHED, BOND_RECLAIMED, BOND_STATES } BondState;
extern const char *const BOND_NAMES[];

typedef struct {
    uint64_t warrant;
    const char *builder;
    const char *action;
    Digest snapshot;
    Digest probes;
    uint64_t amount;
    int64_t until;
    BondState state;  /* as of the last entry; see bond_state */
    uint64_t settled; /* the entry that honored or slashed it, or 0 */
} Bond;

json_t *credit_json(const Credit *credit);
/* The member "bond" of a warrant. */
json_t *bond_terms_json(const Bond *bond);
MUST_CHECK bool credit_read(const Entry *entry, Credit *credit);
MUST_CHECK bool bond_read(const Entry *entry, Bond *bond);
