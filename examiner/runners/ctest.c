/* The row of ctest. Its work in the cell is done by ctest.sh. */
#include "base/path.h"
#include "examiner/runners/ctest_report.h"
#include "examiner/runners/logged_report.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/source_tokens.h"

#include <string.h>

#define CMAKE_LISTS "CMakeLists.txt"
#define SOURCES "c cc cpp cxx"
#define TEST_MACROS "TEST TEST_F TEST_P TEST_CASE SCENARIO BOOST_AUTO_TEST_CASE"

RUNNER_EMBED(ctest_script, "examiner/runners/ctest.sh");
RUNNER_EMBED(ctest_assert_script, "examiner/runners/c_assert.sh");
RUNNER_EMBED(ctest_module, "examiner/runners/ctest.cmake");
RUNNER_EMBED(ctest_exit_source, "examiner/runners/ctest_exit.c.in");

static bool detect(const RunnerOptions *options) {
    static const char *const SIGNS[] = {"enable_testing", "add_test", "include(ctest",
                                        "discover_tests"};
    if (!runner_has(options, CMAKE_LISTS))
        return false;
    EACH (path, options->paths) {
        SCOPED_POOL(local);
        Buf text;
        Error unread;
        if (!same(path_name(*path), CMAKE_LISTS))
            continue;
        if (!runner_load(local, options, *path, &text, &unread))
            continue;
        for (size_t i = 0; i < LENGTH(SIGNS); i++)
            if (strcasestr(text.data, SIGNS[i]))
                return true;
    }
    return false;
}

typedef struct {
    bool is_test;
    bool may_exit_with_zero;
    bool lacks_caller; /* it has tests, which nothing would call */
} Source;

/* Whether the argument that starts at `token` is a status that always fails, as 1 or -1. */
static bool is_failing_status(const Token *token) {
    if (token_is(token, "-"))
        token++;
    const bool is_number = token->kind == TOKEN_NUMBER && *token->at != '0';
    return (is_number || token_is(token, "EXIT_FAILURE")) && token_is(token + 1, ")");
}

static Source read_source(const RunnerFile *file) {
    SCOPED_POOL(local);
    const Tokens tokens = source_tokens(local, "c", &file->text);
    Source source = {0};
    bool has_tests = false;
    /* Tests in C++, and Criterion's Test, register themselves. Other tests in C, such as Unity's,
     * must be called by name. If their file has no main() that does so, a main() from another file
     * would pass without running them. */
    bool has_caller = !source_has_extension(file->path, "c");
    EACH (token, tokens) {
        if (token->kind != TOKEN_NAME || !token_is(token + 1, "("))
            continue;
        if (!token->inside && token_is(token, "main Test"))
            has_caller = has_tests = true;
        if (!token->inside && token_is(token, TEST_MACROS))
            has_tests = true;
        if (token_is(token, "exit _exit _Exit quick_exit"))
            source.may_exit_with_zero |= !is_failing_status(token + 2);
    }
    source.is_test = has_tests && source_has_extension(file->path, SOURCES);
    source.lacks_caller = source.is_test && !has_caller;
    return source;
}

/* The folder for a given test: that of the project's test with the same name, or else the one with
 * most of the project's tests. */
static const char *folder_for(Pool *pool, const RunnerOptions *options, const char *name) {
    Strings tests = {0};
    EACH (path, options->paths) {
        if (!source_has_extension(*path, SOURCES) || !strcasestr(*path, "test"))
            continue;
        if (same(path_name(*path), name))
            return runner_folder_of(pool, *path);
        const char *lists = pool_printf(pool, "%s" CMAKE_LISTS, runner_folder_of(pool, *path));
        const bool is_shallow = strchr(*path, '/') == strrchr(*path, '/');
        if (is_shallow || runner_has(options, lists))
            VEC_PUSH(pool, &tests, *path);
    }
    return runner_commonest_folder(pool, &tests, "tests/");
}

/* Each source with tests becomes one program, and one case. */
static bool place(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    Buf script = buf_new(pool);
    const char *home = "";
    bool may_exit_with_zero = false;
    EACH (file, options->given) {
        const Source source = read_source(file);
        if (source.lacks_caller)
            return FAIL(error, "%s has no main() to call its tests", file->path);
        may_exit_with_zero |= source.may_exit_with_zero;
        if (source.is_test && !strchr(file->path, '/'))
            home = folder_for(pool, options, file->path);
    }
    EACH (file, options->given) {
        const char *path = pool_printf(pool, "%s%s", home, file->path);
        VEC_PUSH(pool, &plan->suite.files, (RunnerFile){path, file->text, file->kind});
        if (!read_source(file).is_test)
            continue;
        /* The star allows for CTEST_EXIT_SUFFIX, if the check's own files may call exit(0). */
        const char *pattern =
            pool_printf(pool, "%s%s", runner_literal(pool, path), may_exit_with_zero ? "*" : "");
        VEC_PUSH(pool, &plan->listed, (ListedTest){source_stem(pool, path), pattern, false});
        logged_add_word(&script, "given", path);
    }
    plan->suite.script = script.data;
    if (plan->listed.count == 0)
        return FAIL(error, "none of its files has a test in C or C++");
    return true;
}

static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    const char *name = runner_fresh_name(pool, options);
    const char *placing = plan->suite.script ? plan->suite.script : "";
    const char *start =
        pool_printf(pool, "%s%s%s%s", logged_script(), ctest_assert_script, ctest_script, placing);
    runner_add_file(pool, &plan->tools, "ctest.cmake", ctest_module);
    runner_add_file(pool, &plan->tools, "ctest_exit.c.in", ctest_exit_source);
    VEC_PUSH(pool, &plan->tripwires, name);
    plan->suite.script = pool_printf(pool, "%ssuite \"$@\"\n", start);
    plan->tripwire.script = pool_printf(pool, "%stripwire %s \"$@\"\n", start, name);
    return true;
}

const RunnerRow CTEST_ROW = {
    .program = "ctest",
    .command = "ctest",
    .sources = "*.@(c|cc|cpp|cxx)",
    .detect = detect,
    .place = place,
    .call = call,
    .read = ctest_read_report,
    .toolchain_program = "cmake",
};
