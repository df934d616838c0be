/* How one check's named tests have fared on one tree, over all of its runs there. A change must
 * keep passing the tests that pass in its base's roster. */
#pragma once

#include "examiner/test_report/test_report.h"

typedef enum { TEST_PASSED, TEST_SKIPPED, TEST_FAILED, TEST_FLAKY, TEST_ABSENT } TestState;

typedef struct {
    const char *name;
    TestState state;
} RosterTest;

/* All zeros means that the check could not be run on the tree. */
typedef struct {
    uint64_t runs;
    uint64_t milliseconds; /* of the latest run */
    bool has_passed;       /* the check as a whole has passed in some run */
    bool has_finished;     /* some run had no fault but the failures of named tests */
    bool is_unbuilt;       /* setup fails, in a way that would come again. This is not stored */
    VEC(RosterTest) tests; /* sorted by name */
} TestRoster;

/* A test that has passed in some runs and not in others becomes flaky. A run that broke off says
 * nothing of the tests that it did not reach, or one crash would excuse them all for good. */
void test_roster_add_run(Pool *pool, TestRoster *roster, const TestReport *cases, bool has_passed);
/* `roster` may be NULL. */
TestState test_roster_state(const TestRoster *roster, const char *name);
size_t test_roster_count(const TestRoster *roster, TestState state);

json_t *test_roster_json(const TestRoster *roster);
/* The roster's names point into `value`, which must outlive it. */
MUST_CHECK bool test_roster_read(Pool *pool, json_t *value, TestRoster *roster);
