#include "examiner/runners/go.h"
#include "examiner/runners/go_source.h"
#include "examiner/runners/judge.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/python.h"
#include "examiner/test_report/case_names.h"
#include "tests/unit/support.h"

#include <fnmatch.h>

#define POLICY "version: 1\ngates: {merge: {}}\n"
#define SUITE(keys) "checks:\n- {id: S, covers: [G1, G2], statement: It holds., " keys "}\n"

static const char *named_text(TestReport *cases) {
    static const char SIGNS[] = {[CASE_PASSED] = '+', [CASE_SKIPPED] = '~', [CASE_FAILED] = '-'};
    Strings all = {0};
    named_settle(pool, cases);
    EACH (named, cases->named)
        VEC_PUSH(pool, &all, pool_printf(pool, "%c%s", SIGNS[named->outcome], named->name));
    return strings_join(pool, &all, ", ");
}

static const char *listed_text(const ListedTests *tests) {
    Strings all = {0};
    EACH (test, *tests)
        VEC_PUSH(pool, &all, pool_printf(pool, "%s%s", test->name, test->may_skip ? "?" : ""));
    return strings_join(pool, &all, " ");
}

static Checks loaded(const char *visible, const char *hidden) {
    Baseline baseline;
    put_project(POLICY, visible, hidden);
    ASSERT_OK(load_project(&baseline));
    return baseline.checks;
}

TEST(a_suite_needs_no_key_but_its_runner) {
    put_file("checks/public/lib.sh", "");
    put_file("checks/holdout/test_z.py", "");
    const Checks checks = loaded(
        "defaults: {files: lib.sh, report: tap}\n" SUITE("tests: pytest, args: -k 'a or b' -x"),
        "checks: [{id: H, covers: G2, statement: Z., tests: pytest, files: test_z.py}]");
    EACH (check, checks) {
        ck_assert(check->in_workspace && check->isolation == ISOLATION_SHARED);
        ck_assert(check->label.strength == STRENGTH_TESTED && check->report == CASES_NONE);
        ck_assert_uint_eq(check->limits.timeout, 1800);
        ck_assert(check_brings_tests(check) == check->label.hidden);
    }
    ck_assert_str_eq(strings_join(pool, &checks.items[0].args, "|"), "-k|a or b|-x");
}

static const Example BAD_SUITES[] = {
    {SUITE("tests: pytest -q"), "arguments go under \"args\""},
    {SUITE("tests: none"), "must be one of pytest, "},
    {SUITE("tests: go, run: make"), "either \"run\" or \"tests\""},
    {SUITE("tests: go, isolation: split"), "isolation is shared"},
    {SUITE("tests: go, cwd: check"), "run in the workspace"},
    {SUITE("tests: go, report: tap"), "leave out \"report\""},
    {SUITE("tests: go, args: -run 'A"), "a quote is not closed"},
    {SUITE("tests: go, cases: {G3: a}"), "G3 is not among"},
    {SUITE("tests: go, cases: [a]"), "tests by promise"},
    {SUITE("tests: go, cases: {G1: []}"), "names no test"},
    {SUITE("run: make, strength: tested, args: -q"), "args needs a runner"},
};

TEST_EACH(a_key_that_does_not_suit_a_suite_is_refused, BAD_SUITES) {
    Baseline baseline;
    put_project(POLICY, BAD_SUITES[row].given, NULL);
    ASSERT_REFUSED(load_project(&baseline), BAD_SUITES[row].expected);
}

TEST(a_hidden_suite_must_say_which_files_it_brings) {
    Baseline baseline;
    put_file("checks/holdout/test_z.py", "");
    put_project(POLICY, NULL, "defaults: {files: test_z.py}\n" SUITE("tests: pytest"));
    ASSERT_REFUSED(load_project(&baseline), "needs \"files\" of its own");
    const Checks checks = loaded(NULL, SUITE("tests: pytest, files: []"));
    ck_assert(!check_brings_tests(&checks.items[0]));
}

#define LINE(name, outcome) "{\"name\": \"" name "\", \"outcome\": \"" outcome "\"}\n"
#define END "{\"end\": true}\n"
#define FIRED LINE("test_word", "failed") END

typedef struct {
    int status;
    const char *suite;
    const char *tripwire;
    const char *expected; /* the result, "sole" if the cases are the sole fault, and the cases */
} Ending;

/* Of the check for G1, where test_b is G2's. */
static const Ending ENDINGS[] = {
    {0, LINE("t::test_a", "passed") END, FIRED, "pass: +t::test_a"},
    {0, LINE("t::test_a", "passed"), FIRED, "fail: +t::test_a"},
    {0, LINE("t::test_a", "passed") END, END, "fail: +t::test_a"},
    {0, LINE("t::test_a", "passed") END, LINE("word_2", "passed") FIRED, "fail: +t::test_a"},
    {0, LINE("t::test_a", "skipped") END, FIRED, "fail: ~t::test_a"},
    {1, LINE("t::test_a", "passed") END, FIRED, "fail: +t::test_a"},
    {0, LINE("t::test_a", "failed") END, FIRED, "fail sole: -t::test_a"},
    {1, LINE("t::test_a", "failed") "{\"fault\": true}\n" END, FIRED, "fail: -t::test_a"},
    {139, LINE("t::test_a", "failed") END, FIRED, "fail: -t::test_a"},
    {1, LINE("t::test_a", "passed") LINE("t::test_b[1]", "failed") END, FIRED, "pass: +t::test_a"},
    {139, LINE("t::test_a", "passed") LINE("t::test_b", "failed") END, FIRED, "fail: +t::test_a"},
    {1, LINE("t::test_a", "passed") LINE("t::test_bb", "failed") END, FIRED,
     "fail sole: +t::test_a, -t::test_bb"},
    {1, LINE("t::test_a", "passed") LINE("test_b", "unbuilt") END, FIRED,
     "fail sole: +t::test_a, -test_b"},
};

TEST_EACH(a_run_is_judged_by_its_status_and_both_reports, ENDINGS) {
    const Ending *ending = &ENDINGS[row];
    const Checks checks = loaded(SUITE("tests: pytest, cases: {G2: test_b}"), NULL);
    const RunnerPlan plan = {.tripwires = words("word")};
    JobEnd end = {.output = buf_new(pool), .report = buf_new(pool)};
    end.outcome.result = ending->status == 0 ? RESULT_PASS : RESULT_FAIL;
    end.outcome.exit_status = ending->status;
    buf_printf(&end.report, "1 %zu %zu\n%s%s", strlen(ending->suite), strlen(ending->tripwire),
               ending->suite, ending->tripwire);
    TestReport cases = runner_judge(pool, checks_find(&checks, "S.G1"), &plan, &(Strings){0}, &end);
    ck_assert_str_eq(pool_printf(pool, "%s%s: %s", RESULT_NAMES[end.outcome.result],
                                 cases.are_sole_fault ? " sole" : "", named_text(&cases)),
                     ending->expected);
}

TEST(a_failure_past_the_last_name_that_is_kept_cannot_be_excused) {
    const Checks checks = loaded(SUITE("tests: pytest"), NULL);
    const RunnerPlan plan = {.tripwires = words("word")};
    const char *passes = repeated(LINE("a", "passed"), CASES_MOST_LISTED);
    const char *suite = pool_printf(pool, "%s" LINE("b", "failed") END, passes);
    JobEnd end = {.output = buf_new(pool), .report = buf_new(pool)};
    end.outcome.result = RESULT_FAIL;
    end.outcome.exit_status = 1;
    buf_printf(&end.report, "1 %zu %zu\n%s" FIRED, strlen(suite), strlen(FIRED), suite);
    const TestReport cases = runner_judge(pool, &checks.items[0], &plan, &(Strings){0}, &end);
    ck_assert_uint_eq(cases.failed, 1);
    ck_assert(!cases.are_sole_fault);
}

static const Example TAP_NAMES[] = {
    {"1..3\nok 1 b\nok 2 a\nnot ok 3 a\n", "+a, -a #2, +b"},
    {"1..1\n    1..2\n    ok 1 x\n    not ok 2 y\nnot ok 1 p\n", "+p > x, -p > y"},
    {"1..1\n    1..2\n    ok 1 x\n    not ok 2 y\nnot ok 1 p # TODO\n", "~p > x, ~p > y"},
    {"1..1\nok 1 - p # time=2ms {\n    1..1\n    ok 1 - x # time=1ms\n}\n", "+p > x"},
};

TEST_EACH(every_case_has_a_name_of_its_own, TAP_NAMES) {
    const Buf report = buf_of(TAP_NAMES[row].given);
    TestReport cases;
    ASSERT_OK(cases_read_tap(pool, &report, &cases, why));
    ck_assert_str_eq(named_text(&cases), TAP_NAMES[row].expected);
}

static const Example PYTHON_TESTS[] = {
    {"def test_a(): pass\nasync def test_b(\nx):\n  def test_inner(): pass\n", "test_a test_b"},
    {"\xef\xbb\xbf"
     "def test_a():\r\n\tpass\r\n\r\ndef test_b():\r\n\tpass",
     "test_a test_b"},
    {"x = '''\ndef test_text(): pass\n'''\n# def test_comment():\n", ""},
    {"@pytest.fixture\ndef test_data(): pass\nif x:\n  def test_maybe(): pass\n", ""},
    {"class TestA:\n  def test_a(self): pass\nclass Mixin:\n  def test_m(self): pass\n",
     "TestA::test_a"},
    {"class A(unittest.TestCase): pass\nclass B(Mixin, A):\n  def test_b(self): pass\n",
     "B::test_b"},
    {"@pytest.mark.skipif(W)\ndef test_a(): pass\n@pytest.mark.slow\ndef test_b(): 'skipTest('\n",
     "test_a? test_b"},
    {"pytestmark = pytest.mark.skipif(W)\ndef test_a(): pass\n", "test_a?"},
    {"@needs_network\nclass TestA:\n  def test_a(self): pass\n", "TestA::test_a?"},
};

TEST_EACH(python_tests_are_listed_from_their_source, PYTHON_TESTS) {
    const RunnerFile file = {.path = "test_z.py", .text = buf_of(PYTHON_TESTS[row].given)};
    ListedTests tests = {0};
    python_list(pool, &file, true, &tests);
    ck_assert_str_eq(listed_text(&tests), PYTHON_TESTS[row].expected);
}

/* "PATH=TEXT|PATH|...". */
static RunnerFiles files_of(const char *text) {
    const Strings items = strings_split(pool, text, '|');
    RunnerFiles files = {0};
    EACH (item, items) {
        const size_t length = strcspn(*item, "=");
        const char *content = *item + length + ((*item)[length] == '=');
        runner_add_file(pool, &files, pool_copy(pool, *item, length), content);
    }
    return files;
}

static const Tree *tree_of(const char *text) {
    const RunnerFiles files = files_of(text);
    Tree *tree = NULL;
    EACH (file, files)
        put_file(pool_printf(pool, "w/%s", file->path), file->text.data);
    ASSERT_OK(tree_list(pool, here("w"), NULL, &tree, why));
    return tree;
}

static const Example DETECTED[] = {
    {"tests/test_a.py=\ndef test_a(): pass", "pytest"},
    {"tox.ini=[pytest]|test_a.py=class A(TestCase)", "pytest"},
    {"tests/test_a.py=class A(unittest.TestCase)", "unittest"},
    {"go.mod|a/a_test.go|tools/test_a.py=import pytest", "go"},
    {"go.mod|vendor/a/a_test.go", "none"},
    {"conftest.py|a.py", "none"},
};

TEST_EACH(a_runner_is_detected_by_its_tests, DETECTED) {
    ck_assert_str_eq(RUNNER_NAMES[runner_detect(tree_of(DETECTED[row].given), "")],
                     DETECTED[row].expected);
}

typedef struct {
    TestRunner runner;
    const char *workspace;
    const char *given;
    const char *expected; /* a pattern for what is removed, with "-", and what is placed */
} Placing;

#define GO_A "go.mod=module m|a/a.go=package a|"

static const Placing PLACINGS[] = {
    {RUNNER_PYTEST, "a.py", "test_z.py", "test_z.py"},
    {RUNNER_PYTEST, "tests/test_a.py|x/test_b.py|x/test_c.py", "d/in.txt|test_z.py",
     "tests/d/in.txt tests/test_z.py"},
    {RUNNER_PYTEST, "tests/unit/test_a.py", "test_z.py", "tests/unit/test_z.py"},
    {RUNNER_PYTEST, "tests/test_a.py", "deep/test_z.py", "deep/test_z.py"},
    {RUNNER_PYTEST, "tests/test_a.py|tests/conftest.py", "conftest.py|test_z.py",
     "tests/?*/conftest.py tests/?*/test_z.py"},
    {RUNNER_GO, GO_A "b/b.go=package b", "testdata/in|z_test.go=package a_test",
     "a/z_test.go a/testdata/in"},
    {RUNNER_GO, GO_A "x/a/a_test.go=package a", "z_test.go=package a",
     "-x/a/a_test.go x/a/z_test.go"},
    {RUNNER_GO, GO_A "x/a/a_test.go=package a", "z_test.go=package a_test\nimport \"m/a\"",
     "a/z_test.go"},
    {RUNNER_GO, GO_A, "z_test.go=package fresh", "fresh/z_test.go"},
    {RUNNER_GO,
     GO_A
     "a/1_test.go=package a\nfunc one() { two() }|a/2_test.go=package a\nvar (\nx, two = 1, 2)|"
     "a/3_test.go=package a\nfunc TestZ() {}|a/4_test.go=package a\nfunc TestMain() {}",
     "z_test.go=package a\nfunc TestZ() { one() }", "-a/3_test.go a/z_test.go"},
    {RUNNER_GO, GO_A "a/1_test.go=package a\nfunc TestMain() {}\nfunc one() {}",
     "z_test.go=package a\nfunc TestMain() { one() }", "a/z_test.go a/1_test.go"},
};

TEST_EACH(a_given_file_goes_where_its_runner_wants_it, PLACINGS) {
    const Placing *placing = &PLACINGS[row];
    RunnerOptions options = runner_options_new(pool, tree_of(placing->workspace), "");
    RunnerPlan plan = {0};
    Strings done = {0};
    options.given = files_of(placing->given);
    ASSERT_OK(runner_row(placing->runner)->place(pool, &options, &plan, why));
    EACH (path, plan.suite.removed)
        VEC_PUSH(pool, &done, pool_printf(pool, "-%s", *path));
    EACH (file, plan.suite.files)
        VEC_PUSH(pool, &done, file->path);
    const char *all = strings_join(pool, &done, " ");
    ck_assert_msg(fnmatch(placing->expected, all, 0) == 0, "%s", all);
}

TEST(a_go_name_is_changed_but_no_member_or_text_of_that_name) {
    const Buf text =
        buf_of("package a\nvar x = T{x: y.x, z: x} // x\nfunc (T) x() { f(`x`, x...) }");
    Map names = {0};
    map_put(pool, &names, "x", &names);
    ck_assert_str_eq(
        go_source_rename(pool, &text, &names, "_2").data,
        "package a\nvar x_2 = T{x: y.x, z: x_2} // x\nfunc (T) x() { f(`x`, x_2...) }");
}

#define EVENT(action, rest) "{\"Action\":\"" action "\",\"Package\":\"m/p\"" rest "}\n"
#define TEST_A ",\"Test\":\"TestA\""
#define SAYS(text) ",\"Output\":\"" text "\\n\""

static const Example GO_EVENTS[] = {
    {EVENT("run", TEST_A) EVENT("fail", TEST_A) EVENT("fail", ""), "-m/p.TestA"},
    {EVENT("run", TEST_A) EVENT("pass", TEST_A) EVENT("fail", ""), "-m/p, +m/p.TestA"},
    {EVENT("run", TEST_A) EVENT("pass", ""), "-m/p.TestA"},
    {EVENT("run", TEST_A) EVENT("output", TEST_A SAYS("no end--- PASS: TestA (0.00s)"))
         EVENT("pass", ""),
     "+m/p.TestA"},
    {"FAIL\tm/p [build failed]\n", "unbuilt -m/p"},
    {EVENT("output", SAYS("FAIL\\tm/p [build failed]")) EVENT("fail", ""), "unbuilt -m/p"},
    {"", "unbuilt -the packages do not load"},
};

TEST_EACH(go_tells_a_failure_from_a_package_that_does_not_build, GO_EVENTS) {
    const Buf events = buf_of(GO_EVENTS[row].given);
    RunnerReport report;
    ASSERT_OK(go_read(pool, &(RunnerEnd){.report = &events, .status = 1}, &report, why));
    ck_assert_str_eq(pool_printf(pool, "%s%s", report.did_not_build ? "unbuilt " : "",
                                 named_text(&report.cases)),
                     GO_EVENTS[row].expected);
}

TEST_TIMES(any_source_can_be_read, 20) {
    static const char *const PIECES[] = {"def test_a", "class Test", "@",    "(",   ")",  "{",
                                         "\n",         " ",          "\"",   "'''", "`",  "\\",
                                         "/*",         "#",          "func", "var", "\r", ","};
    Buf text = buf_of("package a\n");
    ListedTests tests = {0};
    random_seed(row);
    for (size_t i = random_below(200); i > 0; i--)
        buf_puts(&text, RANDOM_ITEM(PIECES));
    python_list(pool, &(RunnerFile){.path = "a.py", .text = text}, true, &tests);
    EACH (test, tests)
        ASSERT_HAS(test->name, "test_a");
    ck_assert_str_eq(go_source_rename(pool, &text, &(Map){0}, "_2").data, text.data);
}
