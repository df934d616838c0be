/* What a check's own report of its test cases says. The bytes may be the builder's. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/json.h"
#include "base/vec.h"

enum { CASES_MOST_NAMED = 100, CASES_LONGEST_NAME = 256, CASES_LONGEST_MESSAGE = 4096 };
enum { CASES_MOST_LISTED = 250000 };

/* In rising order of weight: of two signs about one case, the later in this list holds. */
typedef enum { CASE_PASSED, CASE_SKIPPED, CASE_FAILED } CaseOutcome;

typedef struct {
    const char *name; /* valid UTF-8, but it may hold control characters */
    CaseOutcome outcome;
} NamedCase;

/* Both are valid UTF-8, but may hold control characters. The message may be empty. */
typedef struct {
    const char *name;
    const char *message;
} FailedCase;

typedef struct {
    size_t passed;
    size_t failed;
    size_t skipped;
    VEC(FailedCase) failures; /* the first of them */
    /* These two are neither stored nor sent. */
    VEC(NamedCase) named; /* every case; see case_names.h */
    bool are_sole_fault;  /* a `tests:` run failed, and would have passed if its failed cases had */
} TestReport;

/* Each fails, with a cause that can follow "the report is not whole: ", unless all of the report is
 * there and agrees with itself. `cases` then still has what was read before. */
typedef bool CasesReader(Pool *pool, const Buf *bytes, TestReport *cases, Error *error);
MUST_CHECK CasesReader cases_read_junit;
MUST_CHECK CasesReader cases_read_tap;
/* For a replay: as the examiner's first edition read them, which knew fewer dialects. */
MUST_CHECK CasesReader cases_read_junit_first_edition;
MUST_CHECK CasesReader cases_read_tap_first_edition;

json_t *cases_json(const TestReport *cases);
/* Its texts point into the value. */
MUST_CHECK bool cases_from_json(Pool *pool, const json_t *value, TestReport *cases);
