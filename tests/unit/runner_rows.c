/* The rows of node, vitest, jest, cargo, ctest and maven: what they detect, place, list and read.
 */
#include "examiner/runners/plan.h"
#include "tests/unit/support.h"

#define MARK(text) "warrant-mark: " text "\n"
#define PROGRAM(path, lines, status) MARK("start --lib " path) lines "\n" MARK("status " status)
#define RESULT(passed, failed, ignored)                                                            \
    "test result: ok. " passed " passed; " failed " failed; " ignored " ignored; 0 measured\n"

/* `files` has "PATH=CONTENT" or "PATH" for each, with "|" between. */
static const Tree *tree_of(const char *files) {
    const Strings entries = strings_split(pool, files, '|');
    Tree *tree = NULL;
    put_file("tree/README", "");
    EACH (entry, entries) {
        const size_t length = strcspn(*entry, "=");
        put_file(pool_printf(pool, "tree/%.*s", (int)length, *entry),
                 *entry + length + ((*entry)[length] == '='));
    }
    ASSERT_OK(tree_list(pool, here("tree"), NULL, &tree, why));
    return tree;
}

static const struct {
    const char *files;
    TestRunner runner;
} PROJECTS[] = {
    {"Cargo.toml|tests/node/a.test.js=require('node:test')", RUNNER_CARGO},
    {"pom.xml", RUNNER_MAVEN},
    {"vitest.config.mts", RUNNER_VITEST},
    {"package.json=\xef\xbb\xbf{\"devDependencies\": {\"jest\": \"29\"}}", RUNNER_JEST},
    {"package.json={\"devDependencies\": {\"vitest\": \"1\"}, \"scripts\": {\"test\": \"jest\"}}",
     RUNNER_JEST},
    {"package.json={\"devDependencies\": {\"jest-diff\": \"1\"}}", RUNNER_NONE},
    {"test/a.js=const test = require('tap').test", RUNNER_NODE},
    {"src/a.test.ts=import test from \"node:test\"", RUNNER_NODE},
    {"test/fixtures/a.js=require('node:test')", RUNNER_NONE},
    {"CMakeLists.txt|tests/CMakeLists.txt=ADD_TEST(a a)", RUNNER_CTEST},
    {"CMakeLists.txt=add_executable(a a.c)", RUNNER_NONE},
};

TEST_EACH(a_project_shows_its_runner, PROJECTS) {
    ck_assert_int_eq(runner_detect(tree_of(PROJECTS[row].files), ""), PROJECTS[row].runner);
}

static RunnerPlan placed(TestRunner runner, const char *files, const char *name, const char *text) {
    RunnerOptions options = runner_options_new(pool, tree_of(files), "");
    RunnerPlan plan = {0};
    runner_add_file(pool, &options.given, name, text);
    ASSERT_OK(runner_row(runner)->place(pool, &options, &plan, why));
    return plan;
}

#define RUST_TEST "#[test] fn a() {}"
#define PACKAGE(folder, name) folder "Cargo.toml=[package]\nname = \"" name "\"|"
#define JAVA_TEST "package a.b; class ATest { @Test void a() { new Sums(); } }"

static const struct {
    TestRunner runner;
    const char *files, *name, *text, *path;
} PLACES[] = {
    {RUNNER_NODE, "a.js", "z.js", "", "test/z.js"},
    {RUNNER_JEST, "test/a.spec.js", "test_z.js", "", "test/test_z.spec.js"},
    {RUNNER_JEST, "test/a.test.js|test/new/b.js", "test/new/z.test.js", "", "test/new/z.test.js"},
    {RUNNER_JEST, "test/a.test.js", "hidden/z.test.js", "", "test/z.test.js"},
    {RUNNER_VITEST, "a/a.test.ts|a/b.test.ts|z/y.test.ts|z/z.ts", "z.test.ts", "import './z.js'",
     "z/z.test.ts"},
    {RUNNER_VITEST, "test/unit/a.test.ts|src/a.ts", "z.test.ts", "import z from '../src/new'",
     "test/z.test.ts"},
    {RUNNER_CARGO, PACKAGE("", "top"), "z.rs", RUST_TEST, "tests/z.rs"},
    {RUNNER_CARGO, PACKAGE("", "top") PACKAGE("b/", "in-b"), "z.rs", "use in_b::*;" RUST_TEST,
     "b/tests/z.rs"},
    {RUNNER_CARGO, PACKAGE("b/", "b"), "b/src/tests.rs", RUST_TEST, "b/src/tests.rs"},
    {RUNNER_CTEST, "a.c|test/a.c|test/unity/src/a.c|test/unity/src/b.c", "z.c", "int main() {}",
     "test/z.c"},
    {RUNNER_MAVEN, "pom.xml", "ATest.java", JAVA_TEST, "src/test/java/a/b/ATest.java"},
    {RUNNER_MAVEN, "m/src/main/java/a/b/Other.java|n/src/main/java/a/b/Sums.java", "ATest.java",
     JAVA_TEST, "n/src/test/java/a/b/ATest.java"},
    {RUNNER_MAVEN, "src/test/java/a/b/ATest.java|src/test/java/a/b/B.java=B extends ATest",
     "ATest.java", JAVA_TEST, "src/test/java/a/b/GivenATest.java"},
};

TEST_EACH(a_given_file_goes_where_the_runner_wants_it, PLACES) {
    const RunnerPlan plan =
        placed(PLACES[row].runner, PLACES[row].files, PLACES[row].name, PLACES[row].text);
    ck_assert_str_eq(plan.suite.files.items[0].path, PLACES[row].path);
}

/* Each expects the patterns of its tests, with "?" before those that may be skipped. */
static const struct {
    TestRunner runner;
    const char *name, *text, *expected;
} SOURCES[] = {
    {RUNNER_NODE, "z.js", "assert(/a/.test('a')) // it('no', f)", "*test/z.js*"},
    {RUNNER_NODE, "z.js", "t.test('a', t => { t.test('inner', f) })", "*test/z.js* > a"},
    {RUNNER_NODE, "z.js", "test('it\\'s [a]\\n', f)", "*test/z.js* > it's \\[a]*"},
    {RUNNER_NODE, "z.js", "for (n of all) it(`of ${f({n})}!`, f)", "*test/z.js* > of *!"},
    {RUNNER_JEST, "z.js", "it.each<Row>([[1]])('%i and $a.b', f)", "*test/z.js* > * and *"},
    {RUNNER_JEST, "z.js", "describe.skip('d', () => { it('a', f) }); it('b', f)",
     "?*test/z.js* > a *test/z.js* > b"},
    {RUNNER_NODE, "z.js", "if (windows) { it('a', f) } it('b', {skip: slow}, f); it('c', f)",
     "?*test/z.js* > a ?*test/z.js* > b *test/z.js* > c"},
    {RUNNER_CARGO, "z.rs", "#[tokio::test] async fn a() {} fn b() {} /* #[test] fn c() {} */",
     "*::a"},
    {RUNNER_CARGO, "z.rs", "#[test] #[ignore] fn a() {} #[cfg(test)] mod m { #[test] fn b() {} }",
     "?*::a *::b"},
    {RUNNER_CARGO, "z.rs", "#[cfg(windows)] mod m { #[test] fn a() {} } #[test] fn b() {}",
     "?*::a *::b"},
    {RUNNER_CARGO, "z.rs", "macro_rules! m { ($n:ident) => { #[test] fn $n() {} } } m!(a);",
     "tests/z.rs*"},
    {RUNNER_CTEST, "z.c", "int main() { if (f()) exit(1); }", "tests/z.c"},
    {RUNNER_CTEST, "z.c", "int main() { if (f()) exit(-1); if (g()) exit(42); }", "tests/z.c"},
    {RUNNER_CTEST, "z.c", "int main() { exit(failures); }", "tests/z.c*"},
    {RUNNER_CTEST, "z.c", "int main() { exit(1 - is_right); }", "tests/z.c*"},
    {RUNNER_CTEST, "z.c", "int main() { exit(0); }", "tests/z.c*"},
    {RUNNER_CTEST, "z.c", "Test(group, a) {}", "tests/z.c"},
    {RUNNER_CTEST, "z.cc", "TEST(group, a) {}", "tests/z.cc"},
    {RUNNER_MAVEN, "Z.java",
     "class Z { @Test(timeout = 1) void a() {} void b() {} @Disabled @Test void c() {}"
     " @ParameterizedTest @ValueSource(ints = {1}) void d(int n) {} }",
     "*.a ?*.c *.d"},
    {RUNNER_MAVEN, "Z.java", "class Z extends TestCase { public void testA() {} void b() {} }",
     "*.testA"},
};

TEST_EACH(a_given_files_tests_are_listed_from_its_source, SOURCES) {
    const RunnerPlan plan =
        placed(SOURCES[row].runner, PACKAGE("", "top"), SOURCES[row].name, SOURCES[row].text);
    Strings patterns = {0};
    EACH (test, plan.listed)
        VEC_PUSH(pool, &patterns,
                 pool_printf(pool, "%s%s", test->may_skip ? "?" : "", test->reported));
    ASSERT_LIST(patterns, SOURCES[row].expected);
}

TEST_EACH(a_source_that_is_cut_short_anywhere_can_be_listed, SOURCES) {
    const Tree *tree = tree_of(PACKAGE("", "top"));
    const char *text = SOURCES[row].text;
    for (size_t size = 0; size < strlen(text); size++) {
        RunnerOptions options = runner_options_new(pool, tree, "");
        RunnerPlan plan = {0};
        runner_add_file(pool, &options.given, SOURCES[row].name, pool_copy(pool, text, size));
        const bool is_placed = runner_row(SOURCES[row].runner)->place(pool, &options, &plan, why);
        ck_assert(is_placed == (plan.listed.count > 0));
    }
}

TEST(a_file_of_tests_in_c_that_nothing_would_call_is_refused) {
    RunnerOptions options = runner_options_new(pool, tree_of("test/all.c=int main() {}"), "");
    RunnerPlan plan = {0};
    runner_add_file(pool, &options.given, "z.c", "TEST_GROUP(sums); TEST(sums, a) {}");
    ASSERT_REFUSED(runner_row(RUNNER_CTEST)->place(pool, &options, &plan, why), "has no main");
}

TEST(node_is_given_each_file_that_has_tests_whatever_it_imports) {
    const Tree *tree = tree_of("test/a.js=require('./kit').test; test('a', f)|test/data.js=[1]");
    RunnerOptions options = runner_options_new(pool, tree, "");
    RunnerPlan plan = {0};
    ASSERT_OK(runner_row(RUNNER_NODE)->call(pool, &options, &plan, why));
    const RunnerFile *found = plan.tools.items;
    ck_assert_str_eq(found->path, "found");
    ck_assert_str_eq(found->text.data, "test/a.js");
    ck_assert_uint_eq(found->text.size, sizeof "test/a.js");
}

#define STARTED(name) "    Start  1: " name "\n"
#define ENDED(place, name, result) place " Test  #1: " name " ......" result "    0.01 sec\n"

/* Each expects its cases, with "+" for passed, "-" for failed and "?" for skipped. */
static const struct {
    TestRunner runner;
    int status;
    const char *report, *expected;
} REPORTS[] = {
    {RUNNER_CARGO, 101,
     PROGRAM("a.rs",
             "running 4 tests\ntest m::a ... ok\ntest b - should panic ... noise\nFAILED\n"
             "test c ... ignored, slow\nnoisetest d ... ok\nfailures:\n---- b stdout ----\n"
             "test inner ... ok\n" RESULT("1", "0", "0") "failures:\n    b\n" RESULT("2", "1", "1"),
             "101"),
     "+a.rs::m::a -a.rs::b ?a.rs::c +a.rs::d"},
    {RUNNER_CARGO, 0, PROGRAM("a.rs", "running 2 tests\ntest a ... ok\ntest b ... ", "0"),
     "+a.rs::a -a.rs::b -a.rs"},
    {RUNNER_CARGO, 0, PROGRAM("a.rs", "running 2 tests\n" RESULT("2", "0", "0"), "0"), "-a.rs"},
    {RUNNER_CARGO, 101, PROGRAM("own.rs", "fine\n", "0") PROGRAM("bad.rs", "", "1"),
     "+own.rs -bad.rs"},
    {RUNNER_CARGO, 101, PROGRAM("a.rs", "running 0 tests\n" RESULT("0", "0", "0"), "23"), "fault"},
    {RUNNER_CARGO, 101,
     "   Doc-tests a\nrunning 2 tests\ntest a.rs - f (line 20) - compile fail ... FAILED\n"
     "test a.rs - f (line 3) ... ok\n" RESULT("1", "1", "0"),
     "+doc a: a.rs - f -doc a: a.rs - f"},
    {RUNNER_CARGO, 0,
     PROGRAM("a.rs",
             "running 2 tests\ntest [kind]   a    ... ok\ntest          long ... ok\n" RESULT(
                 "2", "0", "0"),
             "0"),
     "+a.rs::[kind] a +a.rs::long"},
    {RUNNER_CARGO, 101, MARK("unbuilt cargo test"), "-cargo test unbuilt"},
    {RUNNER_CTEST, 8,
     MARK("tests") STARTED("a b") ENDED("1/4", "a b", "   Passed") STARTED("Passed")
         ENDED("2/4", "Passed", "***Failed") ENDED("1/1", "inner", "   Passed") STARTED("c")
             ENDED("3/4", "c", "***Not Run (Disabled)") STARTED("d") MARK("exit")
                 ENDED("4/4", "d", "   Passed"),
     "+a b -Passed ?c +d, by exit(0)"},
    {RUNNER_CTEST, 8,
     MARK("unbuilt cmake --build") MARK("tests") STARTED("a") ENDED("1/1", "a", "***Not Run"),
     "-cmake --build -a unbuilt"},
    {RUNNER_CTEST, 139, MARK("tests"), "fault"},
};

TEST_EACH(a_report_is_read_into_named_cases, REPORTS) {
    static const char SIGNS[] = {[CASE_PASSED] = '+', [CASE_SKIPPED] = '?', [CASE_FAILED] = '-'};
    const RunnerRow *runner = runner_row(REPORTS[row].runner);
    const Buf output = buf_of("");
    Buf text = buf_of(pool_printf(pool, "%s\n" MARK("done"), REPORTS[row].report));
    const RunnerEnd end = {&text, &output, REPORTS[row].status};
    RunnerReport report;
    Strings said = {0};
    ASSERT_OK(runner->read(pool, &end, &report, why));
    EACH (named, report.cases.named)
        VEC_PUSH(pool, &said, pool_printf(pool, "%c%s", SIGNS[named->outcome], named->name));
    if (report.did_not_build)
        VEC_PUSH(pool, &said, "unbuilt");
    if (report.has_other_fault)
        VEC_PUSH(pool, &said, "fault");
    ASSERT_LIST(said, REPORTS[row].expected);
    text = buf_of(REPORTS[row].report);
    ASSERT_REFUSED(runner->read(pool, &end, &report, why), "stopped before");
}

TEST(a_missed_limit_on_coverage_is_a_fault_beside_failed_tests) {
    const Buf lines = buf_of("{\"name\": \"a\", \"outcome\": \"failed\"}\n{\"end\": true}\n");
    const Buf missed = buf_of("ERROR: Coverage for lines (50%) does not meet global threshold");
    RunnerReport report;
    ASSERT_OK(runner_row(RUNNER_VITEST)->read(pool, &(RunnerEnd){&lines, &lines, 1}, &report, why));
    ck_assert(!report.has_other_fault);
    ASSERT_OK(
        runner_row(RUNNER_VITEST)->read(pool, &(RunnerEnd){&lines, &missed, 1}, &report, why));
    ck_assert(report.has_other_fault);
}
