#include "policy/checks.h"

const Check *checks_find(const Checks *checks, const char *id) {
    EACH (check, *checks)
        if (same(check->label.id, id))
            return check;
    return NULL;
}

bool check_has_cases(const Check *check) {
    return check->report != CASES_NONE || check->runner != RUNNER_NONE;
}

/* This goes by the digest, since the view of a stored check may have nothing else filled in. */
bool check_has_files(const Check *check) {
    const Digest no_files = json_digest(folder_view_json(&(View){0}));
    return check->view && !digest_equal(&check->view->digest, &no_files);
}

bool check_brings_tests(const Check *check) {
    return check->runner != RUNNER_NONE && check_has_files(check);
}

bool check_is_pinned(const Check *check) {
    return check->isolation == ISOLATION_SHARED || check->has_imports || check->imports.count > 0;
}
