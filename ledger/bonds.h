/* Builders' credit, and what warrants hold of it. No balance is stored: each follows from the
 * entries, taken in order. */
#pragma once

#include "ledger/outcome.h"

/* Who answers for work that no run and no --as has put a name to. */
#define UNNAMED_BUILDER "unnamed"

typedef struct {
    Stamp stamp;
    const char *builder;
    uint64_t amount;
    bool is_void; /* its key has since been declared compromised */
} Credit;

/* A bond leaves the first of these once, and for good. */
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

typedef struct {
    VEC(Credit) credits;
    VEC(Bond) bonds;
    size_t first_held; /* none before it is */
} Bonds;

/* granted = available + held + slashed. Only a void grant can make `available` negative. */
typedef struct {
    uint64_t granted;
    int64_t available;
    uint64_t amounts[BOND_STATES];
} Balance;

json_t *credit_json(const Credit *credit);
/* The member "bond" of a warrant. */
json_t *bond_terms_json(const Bond *bond);
bool line_has_bond(const Line *line);
MUST_CHECK bool credit_read(const Entry *entry, Credit *credit);
MUST_CHECK bool bond_read(const Entry *entry, Bond *bond);

void bonds_hold(Pool *pool, Bonds *bonds, const Bond *bond, int64_t time);
void bonds_follow_outcome(Bonds *bonds, const WorldOutcome *outcome);
void bonds_follow_incident(Bonds *bonds, const Incident *incident);

BondState bond_state(const Bond *bond, int64_t now);
Balance bonds_balance(const Bonds *bonds, const char *builder, int64_t now);
/* One that is held for the same builder, action, snapshot and probes, of no less; or NULL. */
const Bond *bonds_covering(const Bonds *bonds, const Bond *wanted, int64_t now);
