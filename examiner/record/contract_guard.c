#include "examiner/record/contract_guard.h"

#include "base/extra.h"

/* Not NULL where a baseline has a contract, since only the extra can load one. */
static const ContractGuard *extra_guard(void) {
    return extra_get(EXTRA_CONTRACTS)->contract_guard;
}

bool guard_is_needed(const Baseline *baseline) {
    return contract_file_limits_effects(baseline->contract);
}

bool guard_take_base(const GuardScan *scan, Store *store, Base *base, Error *error) {
    return extra_guard()->take_base(scan, store, base, error);
}

bool guard_has_any_base(const Facts *facts) {
    return extra_guard()->has_any_base(facts);
}

bool guard_has_base_for(const Facts *facts, const char *change, bool is_commit) {
    return extra_guard()->has_base_for(facts, change, is_commit);
}

bool guard_compare(Pool *pool, Ledger *ledger, Facts *facts, const GuardScan *scan, Guard *guard,
                   Error *error) {
    if (!scan->project->baseline.contract)
        return true;
    return extra_guard()->compare(pool, ledger, facts, scan, guard, error);
}

StandingViolations guard_violations(Pool *pool, const Facts *facts, const char *change,
                                    const Digest *snapshot, const char *commit) {
    /* Without the extra, a ledger that has a violation cannot be read into facts. */
    if (!extra_is_built(EXTRA_CONTRACTS))
        return (StandingViolations){0};
    return extra_guard()->violations(pool, facts, change, snapshot, commit);
}
