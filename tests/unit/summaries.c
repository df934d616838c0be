/* The lines are as the runners print them. */
#include "examiner/test_report/printed_counts.h"
#include "tests/unit/support.h"

#define CARGO(target, passed, ignored)                                                             \
    target "\ntest result: ok. " passed " passed; 0 failed; " ignored " ignored; 0 measured; "     \
           "0 filtered out; finished in 0.00s\n"
#define LIBRARY "     Running unittests src/lib.rs (target/debug/deps/x-b885)"
#define DOCS "   Doc-tests x"
#define NO_GO_TESTS "?   \tm/b\t[no test files]\n"
#define MAVEN(run, skipped)                                                                        \
    "[\x1b[1;33mWARNING\x1b[m] \x1b[1;33mTests run: " run                                          \
    ", Failures: 0, Errors: 0, Skipped: " skipped "\x1b[m\n"
#define NO_MAVEN_TESTS "[\x1b[1;34mINFO\x1b[m] No tests to run.\n"

static const Example IDLE[] = {
    {"make: Nothing to be done for 'test'.\n", "make"},
    {"cc -c a.c\nmake: 'test' is up to date.\nmake: Leaving directory '/w'\n", "make"},
    {"\nRan 0 tests in 0.000s\r\n\r\nOK\r\n", "unittest"},
    {"ss\nRan 2 tests in 0.001s\n\nOK (skipped=2)\n", "unittest"},
    {"no tests ran in 0.00s\n", "pytest"},
    {"======== 1 skipped, 1 xfailed in 0.03s ========\n", "pytest"},
    {NO_GO_TESTS "ok  \tm/a\t0.004s [no tests to run]\n", "go test"},
    {"testing: warning: no tests to run\nPASS\nok  \tm/a\t0.003s\n", "go test"},
    {"--- SKIP: TestS (0.00s)\nPASS\nok  \tm/a\t0.005s\n", "go test"},
    {"{\"Time\":\"2026\",\"Action\":\"pass\",\"Package\":\"m/a\",\"Elapsed\":0.004}\n", "go test"},
    {"DONE 0 tests in 0.127s\n", "gotestsum"},
    {CARGO(LIBRARY, "0", "1") CARGO(DOCS, "0", "0"), "cargo test"},
    {"TAP version 13\n1..0\n# tests 0\n# pass 0\n", "node --test"},
    {"ok 1 - /w/test/a.js\n  ---\n  ...\n1..1\n# pass 1\n", "node --test"},
    {"\u2714 /w/test/a.js (112.9ms)\n\u2139 pass 1\n", "node --test"},
    {"No tests found, exiting with code 0\n", "jest"},
    {"Test Suites: 1 skipped, 0 of 1 total\nTests:       7 skipped, 7 total\n", "jest"},
    {"No test files found, exiting with code 0\n", "vitest"},
    {" Test Files  1 passed (1)\n      Tests  no tests\n", "vitest"},
    {"  0 passing (3ms)\n  1 pending\n", "mocha"},
    {"Test project /w\nNo tests were found!!!\n", "ctest"},
    {"1/1 Test #4: a ....***Skipped   0.00 sec\n\n100% tests passed, 0 tests failed out of 1\n",
     "ctest"},
    {"No tests defined.\n", "meson test"},
    {"[  PASSED  ] 0 tests.\n", "GoogleTest"},
    {"Running suite(s):100%: Checks: 0, Failures: 0, Errors: 0\n", "check"},
    {NO_MAVEN_TESTS, "Maven"},
    {MAVEN("12", "12"), "Maven"},
    {"1 example, 0 failures, 1 pending\n", "RSpec"},
    {"0 runs, 0 assertions, 0 failures, 0 errors, 0 skips\n", "Minitest"},
    {"No tests executed!\n", "PHPUnit"},
    {"Tests: 1, Assertions: 0, Skipped: 1.\n", "PHPUnit"},
    {"Files=1, Tests=0,  0 wallclock secs\nResult: NOTESTS\n", "prove"},
    {"\x1b[32;1m\n0 tests, 0 failures\n\x1b[0m\n", "bats"},
    {"1..1\nok 1 a # skip why\n", "a TAP runner"},
    {"1..0", "a TAP runner"},
};

TEST_EACH(a_runner_that_ran_no_test_is_named, IDLE) {
    const Buf output = buf_of(IDLE[row].given);
    ck_assert_pstr_eq(printed_counts_idle_runner(&output), IDLE[row].expected);
}

/* Each follows the word of a runner that had nothing to do. */
static const char *const BUSY[] = {
    "Ran 10 tests in 0.001s\n\nOK (skipped=9)\n",
    "sss.\n----------\nRan 1 test in 0.001s\n\nOK (skipped=3)\n",
    "==== 10 passed, 30 skipped in 0.03s ====\n",
    "ok  \tm/a\t0.003s\n",
    "ok  \tm/a\t(cached)\n",
    "ok  \tm/a\t0.009s\tcoverage: 0.0% of statements\n",
    "--- SKIP: TestS (0.00s)\n--- PASS: TestP (0.00s)\nok  \tm/a\t0.005s\n",
    "{\"Time\":\"2026\",\"Action\":\"pass\",\"Package\":\"m/a\",\"Test\":\"TestP\"}\n",
    "DONE 8 tests, 4 skipped in 0.510s\n",
    CARGO(LIBRARY, "10", "0") CARGO(DOCS, "0", "0"),
    CARGO(LIBRARY, "0", "0") "     Running tests/own.rs (target/debug/deps/own-12)\n",
    "\u2714 /w/test/helper.js (112.9ms)\n\u2714 adds (1ms)\n\u2139 pass 2\n",
    "Test Suites: 1 passed, 1 total\nTests:       2 skipped, 1 todo, 4 passed, 7 total\n",
    " Test Files  1 passed (1)\n      Tests  4 passed | 2 skipped (6)\n",
    "  20 passing (2m)\n",
    "1/8 Test #1: good .............................   Passed    0.00 sec\n",
    "Ok:                 1   \nUnexpected Pass:    0   \n",
    NO_MAVEN_TESTS MAVEN("3", "1"),
    "Files=3, Tests=6,  1 wallclock secs\n",
    "1..2\nok 1 a # skip\nok 2 b\n",
    "All 12 tests passed.\n",
};

TEST_EACH(one_test_that_passed_anywhere_is_enough, BUSY) {
    const Buf output = buf_of(pool_printf(pool, NO_GO_TESTS "%s" NO_GO_TESTS, BUSY[row]));
    ck_assert_pstr_eq(printed_counts_idle_runner(&output), NULL);
}

static const char *const OTHERS[] = {
    "make: Nothing to be done for 'all'.\n",
    "make: 'test' is up to date.\nall is well\n",
    "",
    "ok\n",
    "Ok: 0\n",
    "0 passed\n",
    "Checked 10 files, 2 skipped in 0.3s\n",
    "[INFO] Tests are skipped.\n",
    "src/a.py:    print('Ran 0 tests in 0.000s')\n",
    "\x1b",
};

TEST_EACH(what_no_runner_said_is_left_alone, OTHERS) {
    const Buf output = buf_of(OTHERS[row]);
    ck_assert_pstr_eq(printed_counts_idle_runner(&output), NULL);
}
