#include "examiner/test_report/go_subtests.h"

#include <string.h>

/* No mended text has these, and the first sorts before every character that one has. */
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

/* Backwards, so that each test is met just after its subtests. With -count a test is there more
 * than once. */
size_t subtests_count_idle_parents(GoTests *tests) {
    const char *next = ""; /* the nearest later path that differs */
    const char *next_pass = "";
    size_t idle = 0;
    VEC_SORT(tests, compare_paths);
    for (size_t i = tests->count; i-- > 0;) {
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
