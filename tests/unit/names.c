/* The names of passed tests, from the listeners' log and from reports. */
#include "examiner/test_names/log.h"
#include "examiner/test_report/case_names.h"
#include "tests/unit/support.h"

#define CARGO(line) "7 text " line "\n"
#define CARGO_START                                                                                \
    "7 start cargo\n" CARGO("warrant-mark: start --test a/a") CARGO("running 2 tests")
#define CARGO_END CARGO("warrant-mark: status 0") CARGO("warrant-mark: done") "7 end\n"

static const char *passed_names(TestReport *cases) {
    Strings names = {0};
    named_settle(pool, cases);
    EACH (named, cases->named)
        if (named->outcome == CASE_PASSED)
            VEC_PUSH(pool, &names, named->name);
    return strings_join(pool, &names, "|");
}

static const Example WHOLE[] = {
    {"", ""},
    {"1 start a\n2 start b\n2 passed x y\n1 passed x y\n1 skipped s\n1 end\n2 failed f\n2 end\n",
     "x y|x y #2"},
    {"1 start a\n1 passed x\n1 end\n1 start a\n1 passed y\n1 end\n3 passed z\n\n1\n", "x|y"},
    {"1 start a\n1 passed \xff\n1 end\n", "?"},
    {CARGO_START CARGO("test m::a ... ok") CARGO("test b ... ignored")
         CARGO("test result: ok. 1 passed; 0 failed; 1 ignored; 0 measured") CARGO_END,
     "a/a::m::a"},
    {"1 start mvn\n1 text <testsuite><testcase classname='A' name='b'/></testsuite>\n1 end\n",
     "A.b"},
};

TEST_EACH(the_runs_of_a_log_add_up, WHOLE) {
    const Buf log = buf_of(WHOLE[row].given);
    TestReport cases;
    ck_assert_pstr_eq(names_read_log(pool, &log, &cases), NULL);
    ck_assert_str_eq(passed_names(&cases), WHOLE[row].expected);
}

static const Example OBJECTING[] = {
    {"1 start go test\n2 start a\n2 end\n", "go test was stopped"},
    {"1 start a\n1 start b\n1 end\n", "a was stopped"},
    {CARGO_START CARGO("test a ... ok") CARGO_END, "cargo was stopped"},
    {"1 start a\n1 tripwire\n1 end\n", "added to fail passed under a"},
};

TEST_EACH(a_run_must_end_and_show_its_failures, OBJECTING) {
    const Buf log = buf_of(OBJECTING[row].given);
    TestReport cases;
    const char *objection = names_read_log(pool, &log, &cases);
    ck_assert_ptr_nonnull(objection);
    ASSERT_HAS(objection, OBJECTING[row].expected);
}

TEST(junit_names_the_cases_that_passed) {
    const Buf report = buf_of("<testsuite><testcase classname='A' name='x &amp; y'/>"
                              "<testcase classname='A' name='s'><skipped/></testcase>"
                              "<testcase classname='A' name='f'><failure/></testcase>"
                              "<testcase classname='B' name='s'/><testcase name='n'/></testsuite>");
    TestReport cases;
    ASSERT_OK(cases_read_junit(pool, &report, &cases, why));
    ck_assert_str_eq(passed_names(&cases), "A.x & y|B.s|n");
}

TEST(junit_cuts_a_long_name_between_characters) {
    const Buf report = buf_of(
        pool_printf(pool, "<testsuite><testcase name='a%s'/></testsuite>", repeated("é", 200)));
    TestReport cases;
    ASSERT_OK(cases_read_junit(pool, &report, &cases, why));
    ck_assert_str_eq(passed_names(&cases), pool_printf(pool, "a%s", repeated("é", 127)));
}

TEST(tap_names_the_cases_that_passed_with_their_groups) {
    const Buf report = buf_of("TAP version 14\n# Subtest: g\n    ok 1 - a # time=2ms\n"
                              "    ok 2 - s # SKIP\n    1..2\nok 1 - g\nok 2 - b \\# c\n"
                              "ok 3 - t # TODO\nnot ok 4 - f\n1..4\n");
    TestReport cases;
    ASSERT_OK(cases_read_tap(pool, &report, &cases, why));
    ck_assert_str_eq(passed_names(&cases), "b # c|g > a");
}
