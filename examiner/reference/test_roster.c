#include "examiner/reference/test_roster.h"

#include "base/common_types.h"
#include "examiner/test_report/case_names.h"

#include <stdlib.h>
#include <string.h>

static const char *const STATE_NAMES[] = {"passed", "skipped", "failed", "flaky", NULL};

static int compare_names(const void *left, const void *right) {
    return strcmp(((const RosterTest *)left)->name, ((const RosterTest *)right)->name);
}

static TestState state_of(const NamedCase *reported) {
    static const TestState STATES[] = {
        [CASE_PASSED] = TEST_PASSED, [CASE_SKIPPED] = TEST_SKIPPED, [CASE_FAILED] = TEST_FAILED};
    return reported ? STATES[reported->outcome] : TEST_ABSENT;
}

static TestState after_another_run(TestState earlier, TestState now) {
    if ((earlier == TEST_PASSED) != (now == TEST_PASSED))
        return TEST_FLAKY;
    return earlier == TEST_ABSENT ? now : earlier;
}

void test_roster_add_run(Pool *pool, TestRoster *roster, const TestReport *cases, bool has_passed) {
    const TestRoster earlier = *roster;
    const bool has_finished = has_passed || cases->are_sole_fault;
    *roster = (TestRoster){.runs = earlier.runs + 1,
                           .has_passed = earlier.has_passed || has_passed,
                           .has_finished = earlier.has_finished || has_finished};

    EACH (test, earlier.tests) {
        const NamedCase *reported = named_find(cases, test->name);
        const bool was_reached = reported || has_finished;
        const TestState now = was_reached ? state_of(reported) : test->state;
        VEC_PUSH(pool, &roster->tests,
                 (RosterTest){.name = test->name, .state = after_another_run(test->state, now)});
    }

    EACH (reported, cases->named) {
        TestState state = state_of(reported);
        if (test_roster_state(&earlier, reported->name) != TEST_ABSENT)
            continue;
        /* A finished run did not report this test, so if it passes now, it is flaky. */
        if (earlier.has_finished)
            state = after_another_run(TEST_ABSENT, state);
        VEC_PUSH(pool, &roster->tests,
                 (RosterTest){.name = pool_printf(pool, "%s", reported->name), .state = state});
    }
    VEC_SORT(&roster->tests, compare_names);
}

TestState test_roster_state(const TestRoster *roster, const char *name) {
    if (!roster || roster->tests.count == 0)
        return TEST_ABSENT;
    const RosterTest *found = bsearch(&(RosterTest){.name = name}, roster->tests.items,
                                      roster->tests.count, sizeof(RosterTest), compare_names);
    return found ? found->state : TEST_ABSENT;
}

size_t test_roster_count(const TestRoster *roster, TestState state) {
    size_t count = 0;
    EACH (test, roster->tests)
        if (test->state == state)
            count++;
    return count;
}

json_t *test_roster_json(const TestRoster *roster) {
    json_t *tests = json_build("{}");
    EACH (test, roster->tests)
        json_put(tests, test->name, json_string(STATE_NAMES[test->state]));
    return json_build("{so so sb sb so}", "runs", json_count(roster->runs), "milliseconds",
                      json_count(roster->milliseconds), "passed", roster->has_passed, "finished",
                      roster->has_finished, "tests", tests);
}

bool test_roster_read(Pool *pool, json_t *value, TestRoster *roster) {
    json_t *tests = json_object_get(value, "tests");
    *roster = (TestRoster){.has_passed = json_is_true(json_object_get(value, "passed")),
                           .has_finished = json_is_true(json_object_get(value, "finished"))};
    for (void *at = json_object_iter(tests); at; at = json_object_iter_next(tests, at)) {
        const int state = term_find(STATE_NAMES, json_string_value(json_object_iter_value(at)));
        if (state < 0)
            return false;
        VEC_PUSH(pool, &roster->tests,
                 (RosterTest){.name = json_object_iter_key(at), .state = (TestState)state});
    }

    VEC_SORT(&roster->tests, compare_names);
    if (!json_is_object(tests))
        return false;
    if (!json_get_count(value, "runs", &roster->runs))
        return false;
    return json_get_count(value, "milliseconds", &roster->milliseconds);
}
