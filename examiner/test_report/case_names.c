#include "examiner/test_report/case_names.h"

#include "base/map.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_WHOLE = 400, LONGEST_GROUP = 150 };

static const char *shortened_name(Pool *pool, const char *name) {
    const size_t length = strlen(name);
    if (length <= LONGEST_WHOLE)
        return pool_copy(pool, name, length);
    const Digest whole = digest_of(name, length);
    const int kept = (int)text_valid_length(name, LONGEST_WHOLE);
    return pool_printf(pool, "%.*s...%.*s", kept, name, DIGEST_SHORT, digest_hex(&whole));
}

void named_add(Pool *pool, TestReport *cases, CaseOutcome outcome, const char *name) {
    if (cases->named.count < CASES_MOST_LISTED)
        VEC_PUSH(pool, &cases->named, (NamedCase){shortened_name(pool, name), outcome});
}

void named_group(Pool *pool, TestReport *cases, size_t first, const char *group) {
    static const char BETWEEN[] = " > ";
    const size_t own = text_valid_length(group, strnlen(group, LONGEST_GROUP));
    const size_t added = own + strlen(BETWEEN);
    for (size_t i = first; own > 0 && i < cases->named.count; i++) {
        NamedCase *named = &cases->named.items[i];
        const size_t length = strlen(named->name);
        if (added + length > LONGEST_WHOLE)
            continue;
        /* The name grows in place. With copies, deeply nested groups would take their depth times
         * the memory. */
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): named_add has made it, in this pool */
        char *name = pool_resize(pool, (char *)(uintptr_t)named->name, added + length + 1, 1);
        memmove(name + added, name, length + 1);
        char *after_group = mempcpy(name, group, own);
        memcpy(after_group, BETWEEN, added - own);
        named->name = name;
    }
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const NamedCase *)left)->name, ((const NamedCase *)right)->name);
}

void named_settle(Pool *pool, TestReport *cases) {
    SCOPED_POOL(local);
    Map counts = {0};
    EACH (named, cases->named) {
        const char *name = named->name;
        size_t *count = map_get(&counts, name);
        /* An earlier case may really be named "NAME #2", so count on until the name is free. */
        while (count && map_get(&counts, named->name)) {
            (*count)++;
            named->name = pool_printf(pool, "%s #%zu", name, *count + 1);
        }
        map_put(local, &counts, named->name, POOL_NEW(local, size_t));
    }
    VEC_SORT(&cases->named, compare_names);
}

const NamedCase *named_find(const TestReport *cases, const char *name) {
    const NamedCase wanted = {.name = name};
    if (cases->named.count == 0)
        return NULL;
    return bsearch(&wanted, cases->named.items, cases->named.count, sizeof wanted, compare_names);
}

TestReport cases_copy(Pool *pool, const TestReport *cases) {
    TestReport copy = {.passed = cases->passed,
                       .failed = cases->failed,
                       .skipped = cases->skipped,
                       .are_sole_fault = cases->are_sole_fault};
    EACH (failure, cases->failures)
        VEC_PUSH(pool, &copy.failures,
                 (FailedCase){pool_printf(pool, "%s", failure->name),
                              pool_printf(pool, "%s", failure->message)});
    EACH (named, cases->named)
        VEC_PUSH(pool, &copy.named,
                 (NamedCase){pool_printf(pool, "%s", named->name), named->outcome});
    return copy;
}
