#include "examiner/test_report/go_subtests.h"

#include <string.h>

/* Separators for a GoTest's path. tally_mend removes both bytes from every name, and SLASH sorts
 * before every character that remains. */
enum { SLASH = 1, PACKAGE_END = 2 };

const char *subtests_path(Pool *pool, const char *package, const char *name) {
    if (!starts_with(name, "Test") && !starts_with(name, "Fuzz"))
        return NULL;
    char *path = pool_printf(pool, "%s%c%s", package, PACKAGE_END, name);
    for (char *at = strchr(path + strlen(package), '/'); at; at = strchr(at, '/'))
        *at = SLASH;
    return path;
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(((const GoTest *)left)->path, ((const GoTest *)right)->path);
}

static bool is_below(const char *path, const char *parent) {
    return starts_with(path, parent) && path[strlen(parent)] == SLASH;
}

/* Goes backwards through the sorted tests, so that each test is met just after its subtests. With
 * `go test -count`, a test is listed more than once. */
size_t subtests_count_idle_parents(GoTests *tests) {
    const char *next = "";      /* the nearest later path that differs */
    const char *next_pass = ""; /* the nearest later test that passed and has no subtests */
    size_t idle = 0;
    VEC_SORT(tests, compare_paths);
    for (size_t left = tests->count; left > 0; left--) {
        const size_t i = left - 1;
        const GoTest *test = &tests->items[i];
        if (i + 1 < tests->count && !same(test[1].path, test->path))
            next = test[1].path;
        if (!test->has_passed)
            continue;
        if (!is_below(next, test->path))
            next_pass = test->path;
        else if (!is_below(next_pass, test->path))
            idle++;
    }
    return idle;
}
