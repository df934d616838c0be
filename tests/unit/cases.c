#include "examiner/test_report/test_report.h"
#include "tests/unit/support.h"

#define SUITE(cases) "<testsuite name='s'>" cases "</testsuite>"
#define CASE(inside) "<testcase name='a'>" inside "</testcase>"
#define NODE(cases) "<testsuites>" cases "</testsuites>"
#define DECLARED(suite) "<?xml version='1.0' encoding='UTF-8'?>\n" suite
#define GO(name, inside) "<testcase classname='m/a' name='" name "'>" inside "</testcase>"
#define NOT_RUN(reason)                                                                            \
    "<testcase name='a' status='notrun'><skipped message='" reason "'/></testcase>"
#define PROVED(tests, result) "Files=2, Tests=" tests ",  0 wallclock secs\nResult: " result "\n"
#define TIMED "  ---\n  duration_ms: 1\n  ...\n"

typedef __typeof__(cases_read_tap) CasesReader;

/* "PASSED FAILED SKIPPED", then " [NAME|MESSAGE]" for each failure. */
static const char *account(CasesReader *reader, Buf bytes) {
    TestReport cases;
    ASSERT_OK(reader(pool, &bytes, &cases, why));
    Buf text = buf_new(pool);
    buf_printf(&text, "%zu %zu %zu", cases.passed, cases.failed, cases.skipped);
    EACH (failure, cases.failures)
        buf_printf(&text, " [%s|%s]", failure->name, failure->message);
    return text.data;
}

static TestReport refused(CasesReader *reader, const char *report, const char *cause) {
    const Buf bytes = buf_of(report);
    TestReport cases;
    ASSERT_REFUSED(reader(pool, &bytes, &cases, why), cause);
    return cases;
}

static void assert_reads(CasesReader *reader, const Example *example) {
    Buf windows = buf_of("\xef\xbb\xbf");
    for (const char *at = example->given; *at; at++)
        buf_printf(&windows, "%s%c", *at == '\n' ? "\r" : "", *at);
    ck_assert_str_eq(account(reader, buf_of(example->given)), example->expected);
    ck_assert_str_eq(account(reader, windows), example->expected);
}

static const Example JUNIT[] = {
    {"<testsuite tests='9'/>", "0 0 0"},
    {"<?xml version='1.0'?>\n" NODE(SUITE(SUITE(CASE("")) CASE("<skipped/>"))), "1 0 1"},
    {SUITE("<testcase classname='m' name='t'><failure message='x'>\ny\nz\n</failure></testcase>"),
     "0 1 0 [m.t|y\nz]"},
    {SUITE(CASE("<error message='x'> </error><system-out>y</system-out>")), "0 1 0 [a|x]"},
    {SUITE(CASE("<failure>x</failure><error><![CDATA[<y>]]></error>")), "0 1 0 [a|x\n<y>]"},
    {SUITE(CASE("<failure/><skipped/>")), "0 1 0 [a|]"},
    {SUITE(CASE("<failure>\x1b \xff &#27; &#x1b; &#233;</failure>")),
     "0 1 0 [a|? ? ?#27; ?#x1b; \xc3\xa9]"},
    {SUITE(CASE("<flakyFailure>x</flakyFailure>") CASE("<rerunError>y</rerunError>")),
     "1 1 0 [a|y]"},
    {SUITE(
         "<testcase name='a' status='notrun'/><testcase name='b' status='run' result='skipped'/>"
         "<testcase name='c' status='run' result='completed'/><testcase name='d' status='fail'/>"),
     "1 1 2 [d|]"},
    {SUITE("<error message='x'/>" CASE("")), "1 1 0 [s|x]"},
    {"<testsuite name='s' errors='1'>" CASE("") "</testsuite>",
     "1 1 0 [s|the suite counts a failure that none of its cases shows]"},
    {"<testsuites failures='-1'/>",
     "0 1 0 [(no name)|the suite counts a failure that none of its cases shows]"},
    {"<testsuite failures='2'>" CASE("<failure/>") "</testsuite>", "0 1 0 [a|]"},
    {"<testsuite failures='1'>" CASE("<skipped type='todo'/><failure/>") CASE("") "</testsuite>",
     "1 0 1"},
    {NODE("<testcase classname='test' name='/w/a.test.js'/>"), "0 0 1"},
    {NODE(CASE("") "<testcase classname='test' name='a.mjs'/><!-- pass 1 -->"), "0 0 2"},
    {NODE(CASE("") "<!-- pass 7 --><!-- fail 0 -->"), "1 0 0"},
    {NODE(SUITE(CASE("")) "<!-- fail 1 -->"),
     "1 1 0 [(no name)|the suite counts a failure that none of its cases shows]"},
    {DECLARED(SUITE(CASE(""))) "\xef\xbb\xbf" DECLARED(SUITE(CASE("") CASE("<error/>"))),
     "2 1 0 [a|]"},
    {NODE(CASE("") CASE("") "<!-- pass 1 -->") "\n" NODE(CASE("") CASE("")), "3 0 1"},
    {SUITE(NOT_RUN("SKIP_RETURN_CODE=77") NOT_RUN("Unable to find executable")),
     "0 1 1 [a|Unable to find executable]"},
    {SUITE(GO("TestP/x", "<skipped/>") GO("TestP-2", "") GO("TestP", "") GO("TestP", "")), "1 0 1"},
    {SUITE(GO("TestQ/x/deep", "<skipped/>") GO("TestQ/x", "") GO("TestQ", "")), "0 0 1"},
    {SUITE(GO("TestQ", "") GO("TestQ/x", "<skipped/>") GO("TestQ/y/z", "")), "2 0 1"},
    {SUITE(GO("TestP/x", "<skipped/>") "<testcase classname='m/b' name='TestP'/>"), "1 0 1"},
};

TEST_EACH(junit_is_counted_by_its_cases, JUNIT) {
    assert_reads(cases_read_junit, &JUNIT[row]);
}

static const Example BAD_JUNIT[] = {
    {"", "it is empty"},
    {"\n", "it has no testsuite"},
    {SUITE("") "\nBUILD FAILURE\n", "text outside of any testsuite"},
    {SUITE("") "<testsuite>", "it ends before its elements are closed"},
    {SUITE("") "</warrant-report><!--", "line 1"},
    {SUITE("") "<html/>", "its root is neither"},
    {"<html/>", "its root is neither"},
    {"<!DOCTYPE a [<!ENTITY b 'c'>]>" SUITE(""), "it has a DOCTYPE"},
    {SUITE("&b;"), "undefined entity"},
    {"<testsuites xmlns='http://check.sourceforge.net/ns'/>", "report: tap"},
    {SUITE(CASE("") "<testcase time='0'/>"), "a testcase has no name"},
    {SUITE(CASE(SUITE(CASE("")))), "not directly in a suite"},
    {SUITE("<system-out>" CASE("") "</system-out>"), "not directly in a suite"},
};

TEST_EACH(junit_that_is_not_whole_is_refused, BAD_JUNIT) {
    refused(cases_read_junit, BAD_JUNIT[row].given, BAD_JUNIT[row].expected);
}

static const Example TAP[] = {
    {"TAP version 14\n1..2\nok\nnoise\nokay\nok 2nd\n", "2 0 0"},
    {"ok 1\n1..1", "1 0 0"},
    {"\x1b[32mok 1\x1b[0m\n\x1b[1;31mnot ok 2 a\x1b[m\n1..2\n", "1 1 0 [a|]"},
    {"1..0 # SKIP no disk\n", "0 0 0"},
    {"1..4\nok 1 # skip\nok 2 a #1 # Skipped: b\nnot ok 3 # todo\nok 4 # TODO\n", "0 0 4"},
    {"TAP version 14\n1..2\nnot ok 1 # skip\nnot ok 2 # SKIP\n", "0 0 2"},
    {"1..1\nnot ok 1 a # SKIP\n", "0 1 0 [a # SKIP|]"},
    {"TAP version 13\n1..1\nnot ok 1 a # SKIP\n  ---\n  failureType: b\n  ...\n",
     "0 1 0 [a|failureType: b]"},
    {"1..1\nnot ok 1 a # TODO b\n# (in test file c)\n", "0 1 0 [a|(in test file c)]"},
    {"TAP version 14\n1..4\nok 3\nok 2\nnot ok 4 a\nok 1\n", "3 1 0 [a|]"},
    {"    ok 2\n    ok 1\n    1..2\nok 2\nok 1\n1..2\n", "3 0 0"},
    {"TAP version 13\n1..1\nok 1\nTAP version 13\n1..2\nok 1\nok 2\n", "3 0 0"},
    {"1..1\nok 1 - a.js # time=2ms {\n    1..2\n    ok 1 - b { # time=1ms\n"
     "    ok 2 - c # SKIP {\n        1..1\n        ok 1 - d # SKIP\n    }\n}\n",
     "1 0 1"},
    {"1..1\nnot ok 1 - a # time=2ms {\n    1..1\n    not ok 1 - b # time=1ms\n        ---\n"
     "        c: d\nok 9\n}\n        ...\n}\n",
     "0 1 0 [b|c: d\nok 9\n}]"},
    {"1..1\nnot ok 1 - a # time=2ms {\n    1..1\n    ok 1\n}\n", "1 1 0 [a|]"},
    {"1..2\nok 1 - a.test.js # time=1ms\nok 2 - opens {\n", "1 0 1"},
    {"t/a.t .. \nok\n1..1\nok\nt/b.t .. \n1..2\nok\nok 2\nok     48 ms\n"
     "t/c.t .... skipped: no disk\n" PROVED("3", "PASS"),
     "3 0 1"},
    {"t/a.t .. \n1..1\nok 1\nDubious, test returned 3\nt/b.t .. \n1..1\nok 1\nok\n" PROVED("2",
                                                                                           "FAIL"),
     "2 1 0 [prove says \"Result: FAIL\"|]"},
    {"1..3\nok 1 a \\# SKIP\nok 2 Queue#skip\nok 3 a # todos\n", "3 0 0"},
    {"1..1\nnot ok 1 - a \\# TODO \\\\ \\n\n", "0 1 0 [a # TODO \\ \\n|]"},
    {"1..1\nnot ok 1 a # skip b\n", "0 1 0 [a # skip b|]"},
    {"# x\nnot ok 1 a\n# y\n#  z\n1..1\n# end\n", "0 1 0 [a|y\n z]"},
    {"1..1\nnot ok\n  ---\n  a: |\n    ok 2\n\n    ...\n    Bail out!\n  ...\n# b\n",
     "0 1 0 [(no name)|a: |\n  ok 2\n\n  ...\n  Bail out!\nb]"},
    {"not ok 1 - a.c:b:c: x\ny\n1..1\nok 1 - a.c:b:d: Passed\n1..1\n", "1 1 0 [a.c:b:c|x\ny]"},
    {"        ok 1\n        ok 2\n        1..2\n    ok 1\n    1..1\nok 1\n1..1\n", "2 0 0"},
    {"    ok 1 # SKIP\n    1..1\nok 1\n1..1\n", "0 0 1"},
    {"    1..0\nok 1\n1..1\n", "0 0 1"},
    {"ok 1\n  ---\n  type: 'suite'\n  ...\n1..1\n", "0 0 1"},
    {"    ok 1\n    1..1\nnot ok 1 p\n# x\n1..1\n", "1 1 0 [p|x]"},
    {"    not ok 1 c\n    1..1\nnot ok 1 p\n# x\nnot ok 2 q\n1..2\n", "0 2 0 [c|] [q|]"},
    {"    not ok 1 c\n    1..1\nok 1 p\n1..1\n", "0 1 0 [c|]"},
    {"    not ok 1 c\n    1..1\nok 1 p # SKIP\n1..1\n", "0 1 0 [c|]"},
    {"not ok 1 a\n    not ok 1 c\n    ok 2\n    1..2\nnot ok 2 # TODO\nnot ok 3 b\n1..3\n",
     "0 2 2 [a|] [b|]"},
    {"ok 1 - /my work/a.js\n" TIMED "ok 2 - test/b.mjs\n" TIMED "1..2\n", "0 0 2"},
    {"ok 1 - loads a.js\n" TIMED "ok 2 b.js\n1..2\n", "2 0 0"},
    {"ok 1\nok 2\nok 2 - /a.js\nnot ok 3 - /b.js\n1..4\n", "2 1 1 [/b.js|]"},
    {"not ok 1 - /a.js\n" TIMED "1..1\n", "0 1 0 [/a.js|]"},
};

TEST_EACH(tap_is_counted_by_its_leaves, TAP) {
    assert_reads(cases_read_tap, &TAP[row]);
}

static const Example BAD_TAP[] = {
    {"", "it is empty"},
    {"ok 1\n", "there is no plan"},
    {"1..2\nok 1\n", "the plan is 1..2, but 1 ran"},
    {"1..0 # SKIP\nok 1\n", "the plan is 1..0, but 1 ran"},
    {"ok 1\n1..2\nok 1\n1..1\n", "line 2: the plan is 1..2"},
    {"ok 1\n1..1\nok 2\n", "follows the closing plan"},
    {"ok 1\n1..1\nok 1\n", "there is no plan"},
    {"1..1\nok 1\n1..1\n", "a second plan"},
    {"1..2\nok 1\nok 1\n", "test 1 is repeated"},
    {"1..2\nok 2\nok 2\n", "test 1 is missing"},
    {"1..2\nok 3\nok 1\n", "test 2 is missing"},
    {"1..1\nok 0\n", "test 0 is repeated, or not in the plan"},
    {"TAP version 13\nTAP version 13\n1..1\nok 1\n", "there is no plan"},
    {"1..2\nok 1 - a {\n    1..1\n    ok 1\nok 2\n", "no closing brace"},
    {"1..1\nok 1 - a {\n    1..2\n    ok 1\n}\n", "the plan is 1..2, but 1 ran"},
    {"t/a.t .. ok\n" PROVED("2", "PASS"), "it needs -v"},
    {"t/a.t .. \n1..2\nok 1\nt/b.t .. \n1..1\nok 1\nok\n" PROVED("2", "FAIL"), "a second plan"},
    {"1..1\nok 18446744073709551617\n", "too large"},
    {"1..1\nok 1\n    bail out! no disk\n", "bail out! no disk"},
    {"1..1\nok 1", "the line has no end"},
    {"1..1\nok 1\n  ---\n", "a YAML block has no end"},
    {"1..1\nok 1\n  ---\nnot ok 2\n  ...\n", "a YAML block has no end"},
    {"1..1\n  not ok 1\nok 1\n", "multiple of four"},
    {"1..1\n    ok 1\nok 1\n", "there is no plan"},
    {"1..1\nok 1\n    1..1\n    ok 1\n", "no point of their parent"},
    {"1..1\n        1..1\n        ok 1\nok 1\n", "no point of their parent"},
};

TEST_EACH(tap_that_is_not_whole_is_refused, BAD_TAP) {
    refused(cases_read_tap, BAD_TAP[row].given, BAD_TAP[row].expected);
}

TEST(no_beginning_of_a_report_is_whole) {
    const char *junit = NODE(SUITE(CASE("") CASE("<skipped/>")));
    for (size_t size = 0; size < strlen(junit); size++)
        refused(cases_read_junit, pool_copy(pool, junit, size), "");
    const char *tap = "1..2\nok 1\n    1..1\n    ok 1\nok 2 # SKIP\n";
    for (size_t size = 0; size < strlen(tap); size++)
        refused(cases_read_tap, pool_copy(pool, tap, size), "");
}

TEST(a_broken_report_still_names_its_failures) {
    TestReport cases = refused(cases_read_tap, "1..9\nnot ok 1 a\nBail out!\n", "Bail out!");
    ck_assert_str_eq(cases.failures.items[0].name, "a");
    cases = refused(cases_read_junit, "<testsuite>" CASE("<error/>"), "it ends before");
    ck_assert_str_eq(cases.failures.items[0].name, "a");
}

TEST(deep_nesting_is_refused) {
    refused(cases_read_junit, repeated("<testsuite>", 1000), "too deeply");
    refused(cases_read_tap, pool_printf(pool, "%sok\n", repeated("    ", 1000)), "too deeply");
}

TEST(a_flood_of_xml_names_is_refused) {
    Buf flood = buf_of("<testsuite>");
    for (int i = 0; i < 500000; i++)
        buf_printf(&flood, "<a%d/>", i);
    refused(cases_read_junit, flood.data, "out of memory");
}

TEST(a_nul_hides_nothing) {
    static const char REPORT[] = "1..2\nok 1 \0 # SKIP\nnot ok 2 a\0\xff\n";
    Buf bytes = buf_new(pool);
    buf_add(&bytes, REPORT, sizeof REPORT - 1);
    ck_assert_str_eq(account(cases_read_tap, bytes), "0 1 1 [a?\?|]");
}

TEST(only_the_first_failures_are_named) {
    const TestReport cases = refused(cases_read_tap, repeated("not ok\n", 500), "no plan");
    ck_assert_uint_eq(cases.failed, 500);
    ck_assert_uint_eq(cases.failures.count, CASES_MOST_NAMED);
}

TEST(long_names_keep_their_start_and_long_messages_their_end) {
    const char *euro = "\xe2\x82\xac";
    const char *many = repeated(euro, 20000);
    const char *expected =
        pool_printf(pool, "0 1 0 [%s|%send]", repeated(euro, CASES_LONGEST_NAME / 3),
                    repeated(euro, (CASES_LONGEST_MESSAGE - 3) / 3));
    const char *tap = pool_printf(pool, "1..1\nnot ok %s\n# %send\n", many, many);
    const char *junit =
        pool_printf(pool, SUITE("<testcase name='%s'><error>%send</error></testcase>"), many, many);
    ck_assert(same(account(cases_read_tap, buf_of(tap)), expected));
    ck_assert(same(account(cases_read_junit, buf_of(junit)), expected));
}
