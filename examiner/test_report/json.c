#include "examiner/test_report/test_report.h"

json_t *cases_json(const TestReport *cases) {
    json_t *failures = json_build("[]");
    EACH (failure, cases->failures)
        json_push(failures,
                  json_build("{ss ss}", "name", failure->name, "message", failure->message));
    return json_build("{so so so so}", "passed", json_count(cases->passed), "failed",
                      json_count(cases->failed), "skipped", json_count(cases->skipped), "failures",
                      failures);
}

bool cases_from_json(Pool *pool, const json_t *value, TestReport *cases) {
    uint64_t passed = 0;
    uint64_t failed = 0;
    uint64_t skipped = 0;
    if (!json_get_count(value, "passed", &passed))
        return false;
    if (!json_get_count(value, "failed", &failed))
        return false;
    if (!json_get_count(value, "skipped", &skipped))
        return false;
    *cases = (TestReport){.passed = passed, .failed = failed, .skipped = skipped};

    const json_t *failures = json_object_get(value, "failures");
    for (size_t i = 0; i < json_array_size(failures); i++) {
        const json_t *item = json_array_get(failures, i);
        FailedCase failure;
        if (!json_get_text(item, "name", &failure.name))
            return false;
        if (!json_get_text(item, "message", &failure.message))
            return false;
        VEC_PUSH(pool, &cases->failures, failure);
    }
    return true;
}
