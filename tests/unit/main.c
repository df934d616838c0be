/* Runs every test. Each file is a suite and each test a case, so that CK_RUN_SUITE=gate or
 * CK_RUN_CASE=NAME picks some. A failure's last number is its row in a table, or its seed. */
#include "tests/unit/support.h"

#include "base/path.h"
#include "base/temp_folder.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HANG_SECONDS = 120 };

static Pool test_pool;
static Error test_error;
Pool *const pool = &test_pool;
Error *const why = &test_error;

static Pool run_pool;
static Map suites;
static SRunner *runner;
static char *run_folder;

static void enter_test(void) {
    char *folder = pool_printf(pool, "%s/XXXXXX", run_folder);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    ck_assert_int_eq(setenv("WARRANT_HOME", here("home"), 1), 0);
    umask(022);
}

static void leave_test(void) {
    pool_release(pool);
}

static Suite *suite_for(const char *file) {
    Suite *suite = map_get(&suites, file);
    if (suite)
        return suite;
    const char *name = path_name(file);
    suite = suite_create(pool_copy(&run_pool, name, strcspn(name, ".")));
    map_put(&run_pool, &suites, file, suite);
    if (!runner)
        runner = srunner_create(NULL);
    srunner_add_suite(runner, suite);
    return suite;
}

void test_add(const TTest *test, size_t times) {
    TCase *cases = tcase_create(test->name);
    tcase_add_checked_fixture(cases, enter_test, leave_test);
    tcase_set_timeout(cases, HANG_SECONDS);
    tcase_add_loop_test(cases, test, 0, (int)times);
    suite_add_tcase(suite_for(test->file), cases);
}

int main(void) {
    const char *parent = getenv("TMPDIR");
    run_folder =
        pool_printf(&run_pool, "%s/warrant-unit-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(run_folder))
        die("cannot make a temporary folder");
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    if (!temp_folder_remove(run_folder))
        die("cannot remove the temporary folder");
    pool_release(&run_pool);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
