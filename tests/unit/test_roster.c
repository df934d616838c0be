/* What several runs of one tree say of each test. */
#include "tests/unit/support.h"

#include "examiner/reference/test_roster.h"
#include "examiner/test_report/case_names.h"

/* One letter for each run, in which the test has passed, failed, was not there, or was not reached
 * before a crash. */
static const struct {
    const char *runs;
    TestState state;
} HISTORIES[] = {{"pp", TEST_PASSED}, {"ff", TEST_FAILED}, {"pf", TEST_FLAKY},
                 {"pn", TEST_FLAKY},  {"np", TEST_FLAKY},  {"pc", TEST_PASSED},
                 {"cp", TEST_PASSED}, {"fc", TEST_FAILED}, {"pfc", TEST_FLAKY}};

TEST_EACH(a_run_that_broke_off_makes_no_test_flaky, HISTORIES) {
    TestRoster roster = {0};
    for (const char *run = HISTORIES[row].runs; *run; run++) {
        TestReport cases = {.are_sole_fault = *run == 'f'};
        if (*run == 'p' || *run == 'f')
            named_add(pool, &cases, *run == 'p' ? CASE_PASSED : CASE_FAILED, "a");
        test_roster_add_run(pool, &roster, &cases, *run == 'p' || *run == 'n');
        ck_assert(test_roster_read(pool, json_own(pool, test_roster_json(&roster)), &roster));
    }
    ck_assert_int_eq(test_roster_state(&roster, "a"), HISTORIES[row].state);
}
