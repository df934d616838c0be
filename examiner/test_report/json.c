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
    const json_t *failures = json_object_get(value, "failures");
    uint64_t counts[3];
    if (!json_get_count(value, "passed", &counts[0]) ||
        !json_get_count(value, "failed", &counts[1]) ||
        !json_get_count(value, "skipped", &counts[2]))
        return false;
    *cases = (TestReport){.passed = counts[0], .failed = counts[1], .skipped = counts[2]};
    for (size_t i = 0; i < json_array_size(failures); i++) {
        FailedCase failure;
        if (!json_get_text(json_array_get(failures, i), "name", &failure.name) ||
            !json_get_text(json_array_get(failures, i), "message", &failure.message))
            return false;
        VEC_PUSH(pool, &cases->failures, failure);
    }
    return true;
}
