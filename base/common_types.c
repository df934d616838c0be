#include "base/common_types.h"

#include "base/buf.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_IDENTIFIER = 64 };

const char *const STRENGTH_NAMES[] = {"judged", "tested", "proved", NULL};
const char *const ISOLATION_NAMES[] = {"none", "shared", "split", NULL};
const char *const CASES_FORMAT_NAMES[] = {"none", "junit", "tap", NULL};
const char *const RESULT_NAMES[] = {"error", "fail", "pass", NULL};
const char *const CAUSE_NAMES[] = {"none",      "sandbox", "start",  "timeout", "memory",
                                   "processes", "disk",    "output", "lost",    "setup",
                                   "service",   "split",   "build",  NULL};

int term_find(const char *const *names, const char *name) {
    for (int i = 0; name && names[i]; i++)
        if (same(names[i], name))
            return i;
    return -1;
}

static bool is_beyond_builder(Cause cause) {
    return cause == CAUSE_SANDBOX || cause == CAUSE_START || cause == CAUSE_SETUP ||
           cause == CAUSE_SERVICE;
}

bool result_stands(Result result, Cause cause) {
    if (result == RESULT_ERROR)
        return !is_beyond_builder(cause);
    return result == RESULT_FAIL;
}

const char *visibility_name(bool hidden) {
    return hidden ? "holdout" : "public";
}

bool is_identifier(const char *text) {
    if (!isalnum((unsigned char)text[0]))
        return false;
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._-", *at))
            return false;
    return strlen(text) <= LONGEST_IDENTIFIER;
}
