/* Whatever happens, and however wrong the clocks are, credit adds up and none is spent twice. */
#include "tests/unit/support.h"

#include "extras/outcomes/lib/probes_key.h"
#include "extras/outcomes/lib/rule.h"

enum { SEEDS = 40, STEPS = 200, EXPIRY = 50 };

static const char *const BUILDERS[] = {"one", "other"};
static const char *const SNAPSHOTS[] = {"a", "b", "c", "d"};

static void take_step(const Policy *policy, Bonds *bonds, Stamp stamp, uint64_t *granted) {
    const size_t who = random_below(LENGTH(BUILDERS));
    const Gate gate = {.name = one_in(2) ? "merge" : "release"};
    const Digest snapshot = digest_of(RANDOM_ITEM(SNAPSHOTS), 1);
    if (one_in(6)) {
        const Credit credit = {.builder = BUILDERS[who], .amount = 1 + random_below(60)};
        VEC_PUSH(pool, &bonds->credits, credit);
        granted[who] += credit.amount;
    } else if (one_in(2)) {
        const Decision decision = {
            .request = {.gate = &gate, .builder = BUILDERS[who], .now = stamp.time},
            .snapshot = snapshot,
            .demands.classes = words(one_in(2) ? "low" : "high")};
        const BondDemand demand = bond_demand_find(policy, bonds, &decision);
        if (!demand.covering && !bond_demand_lacks_credit(&demand))
            bonds_hold(pool, bonds, &demand.bond, stamp.time);
    } else if (one_in(4)) {
        bonds_follow_incident(bonds,
                              &(Incident){.stamp = stamp, .against = {1, gate.name, snapshot}});
    } else {
        bonds_follow_outcome(bonds,
                             &(WorldOutcome){.stamp = stamp,
                                             .action = gate.name,
                                             .snapshot = snapshot,
                                             .probes = probes_digest(probes_of(policy), gate.name),
                                             .verdict = (OutcomeVerdict)random_below(3)});
    }
}

static uint64_t sum_of(const Bonds *bonds, const char *builder) {
    uint64_t sum = 0;
    EACH (bond, bonds->bonds)
        sum += same(bond->builder, builder) ? bond->amount : 0;
    return sum;
}

TEST_TIMES(credit_adds_up_and_a_settled_bond_stays_so, SEEDS) {
    RiskClass classes[] = {{.name = "low", .bond = 7, .expiry = EXPIRY},
                           {.name = "high", .bond = 30, .expiry = EXPIRY}};
    const Policy policy = {.risk = {.items = classes, .count = LENGTH(classes)}};
    BondState earlier[STEPS] = {BOND_HELD};
    uint64_t granted[LENGTH(BUILDERS)] = {0};
    Bonds bonds = {0};
    random_seed(row);
    for (uint64_t step = 1; step <= STEPS; step++) {
        const Stamp stamp = {.seq = step, .time = (int64_t)(3 * step + random_below(EXPIRY))};
        take_step(&policy, &bonds, stamp, granted);
        for (size_t who = 0; who < LENGTH(BUILDERS); who++) {
            const Balance balance = bonds_balance(&bonds, BUILDERS[who], stamp.time);
            const uint64_t *amounts = balance.amounts;
            ck_assert_int_ge(balance.available, 0);
            ck_assert_uint_eq((uint64_t)balance.available + amounts[BOND_HELD] +
                                  amounts[BOND_SLASHED],
                              granted[who]);
            ck_assert_uint_eq(amounts[BOND_HELD] + amounts[BOND_HONORED] + amounts[BOND_SLASHED] +
                                  amounts[BOND_RECLAIMED],
                              sum_of(&bonds, BUILDERS[who]));
        }
        for (size_t i = 0; i < bonds.bonds.count; i++) {
            ck_assert(earlier[i] == BOND_HELD || earlier[i] == bonds.bonds.items[i].state);
            earlier[i] = bonds.bonds.items[i].state;
        }
    }
    ck_assert_uint_gt(bonds.bonds.count, 5);
}
