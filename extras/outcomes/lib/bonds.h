/* Builders' credit and bonds. No balance is stored: each follows from the entries, taken in order.
 */
#pragma once

#include "extras/outcomes/lib/bond_entries.h"

typedef struct {
    VEC(Credit) credits;
    VEC(Bond) bonds;
    size_t first_held; /* no bond before this index is still held */
} Bonds;

/* granted = available + held + slashed. Only a void grant can make `available` negative. */
typedef struct {
    uint64_t granted;
    int64_t available;
    uint64_t amounts[BOND_STATES];
} Balance;

void bonds_hold(Pool *pool, Bonds *bonds, const Bond *bond, int64_t time);
void bonds_follow_outcome(Bonds *bonds, const WorldOutcome *outcome);
void bonds_follow_incident(Bonds *bonds, const Incident *incident);

BondState bond_state(const Bond *bond, int64_t now);
Balance bonds_balance(const Bonds *bonds, const char *builder, int64_t now);
/* A held bond of at least the wanted amount, for the same builder, action, snapshot and probes; or
 * NULL. */
const Bond *bonds_covering(const Bonds *bonds, const Bond *wanted, int64_t now);
