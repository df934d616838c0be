#include "examiner/reference/known_failures.h"

#include "examiner/reference/check_plan.h"

static bool may_be_excused(const Check *check) {
    return check->runner != RUNNER_NONE && check_has_roster(check);
}

const Expectation *const *known_failures_for_all(Pool *pool, const Checks *checks) {
    static const Expectation ANY_FAILURE = {.is_own_base = true};
    const Expectation **expectations = pool_alloc(pool, checks->count, sizeof(Expectation *));
    for (size_t i = 0; i < checks->count; i++)
        if (may_be_excused(&checks->items[i]))
            expectations[i] = &ANY_FAILURE;
    return expectations;
}

const Expectation *const *known_failures_from(Pool *pool, const Checks *checks, const Run *run) {
    const Expectation **expectations = pool_alloc(pool, checks->count, sizeof(Expectation *));
    EACH (ran, run->checks) {
        if (!may_be_excused(ran->check))
            continue;
        TestRoster *roster = POOL_NEW(pool, TestRoster);
        Expectation *expectation = POOL_NEW(pool, Expectation);
        test_roster_add_run(pool, roster, &ran->cases, ran->against_base.has_passed_whole);
        expectation->proven = roster;
        expectations[ran->check - checks->items] = expectation;
    }
    return expectations;
}
