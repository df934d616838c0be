#include "examiner/runners/selection.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { LONGEST_NAME = 512 };

/* Whether the pattern matches the whole name, or the name up to where a part of a test begins: at
 * "[", "(", "/" or " #". */
static bool matches_test_or_part(const char *pattern, const char *name) {
    char start[LONGEST_NAME + 1];
    if (fnmatch(pattern, name, 0) == 0)
        return true;
    const size_t length = strnlen(name, LONGEST_NAME);
    memcpy(start, name, length);
    for (size_t size = length; size > 1; size--) {
        const size_t end = size - 1;
        const bool is_repeat = name[end] == ' ' && name[end + 1] == '#';
        if (!is_repeat && !strchr("[(/", name[end]))
            continue;
        start[end] = '\0';
        if (fnmatch(pattern, start, 0) == 0)
            return true;
    }
    return false;
}

bool selection_is_case_of(const ListedTest *test, const char *name) {
    return matches_test_or_part(test->reported, name);
}

/* People leave out the file, the package or the class before a test's own name. */
static bool pattern_names(const char *pattern, const char *name) {
    for (const char *at = name; *at; at++) {
        const bool is_start = at == name || strchr(":.", at[-1]);
        const bool follows_title = at - name >= 3 && starts_with(at - 3, " > ");
        if ((is_start || follows_title) && matches_test_or_part(pattern, at))
            return true;
    }
    return false;
}

static bool any_pattern_names(const Strings *patterns, const char *name) {
    EACH (pattern, *patterns)
        if (pattern_names(*pattern, name))
            return true;
    return false;
}

static bool is_for_others(const Check *check, const char *name) {
    return any_pattern_names(&check->other_cases, name) &&
           !any_pattern_names(&check->own_cases, name);
}

bool selection_narrow(Pool *pool, const Check *check, RunnerPlan *plan, Error *error) {
    const ListedTests all = plan->listed;
    EACH (pattern, check->own_cases) {
        bool is_found = false;
        EACH (test, all)
            is_found |= pattern_names(*pattern, test->name);
        if (!is_found)
            return FAIL(error, "cases: its files have no test \"%s\"", *pattern);
    }
    plan->listed = (ListedTests){0};
    EACH (test, all) {
        ListedTests *into = is_for_others(check, test->name) ? &plan->dropped : &plan->listed;
        VEC_PUSH(pool, into, *test);
    }
    return true;
}

static bool is_among(const ListedTests *tests, const char *name) {
    EACH (test, *tests)
        if (selection_is_case_of(test, name))
            return true;
    return false;
}

static bool is_dropped(const Check *check, const RunnerPlan *plan, const char *name) {
    if (!check_brings_tests(check))
        return is_for_others(check, name);
    return is_among(&plan->dropped, name) && !is_among(&plan->listed, name);
}

static void uncount(TestReport *cases, CaseOutcome outcome) {
    size_t *const counts[] = {[CASE_PASSED] = &cases->passed,
                              [CASE_SKIPPED] = &cases->skipped,
                              [CASE_FAILED] = &cases->failed};
    size_t *count = counts[outcome];
    if (*count > 0)
        (*count)--;
}

size_t selection_filter(const Check *check, const RunnerPlan *plan, TestReport *cases) {
    if (check->other_cases.count == 0)
        return 0;
    const size_t failed_before = cases->failed;

    size_t kept = 0;
    EACH (named, cases->named) {
        if (is_dropped(check, plan, named->name))
            uncount(cases, named->outcome);
        else
            cases->named.items[kept++] = *named;
    }
    cases->named.count = kept;

    kept = 0;
    EACH (failure, cases->failures)
        if (!is_dropped(check, plan, failure->name))
            cases->failures.items[kept++] = *failure;
    cases->failures.count = kept;
    return failed_before - cases->failed;
}
