/* A check's report of its test cases, and the readers of JUnit's XML and of TAP. The builder's code
 * may have written the bytes. */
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
    VEC(FailedCase) failures; /* the first CASES_MOST_NAMED */
    /* These two are neither stored nor sent. */
    VEC(NamedCase) named; /* every case; see case_names.h */
    bool are_sole_fault;  /* a `tests:` run failed for no other reason than its failed cases */
} TestReport;

/* A reader fails unless the whole report is there and agrees with itself. Its error can follow "the
 * report is not whole: ". After a failure, `cases` still has what was read up to there. */
typedef bool CasesReader(Pool *pool, const Buf *bytes, TestReport *cases, Error *error);
MUST_CHECK CasesReader cases_read_junit;
MUST_CHECK CasesReader cases_read_tap;
/* For replaying old evidence: the readers of the examiner's first edition, which knew fewer
 * dialects. */
MUST_CHECK CasesReader cases_read_junit_first_edition;
MUST_CHECK CasesReader cases_read_tap_first_edition;

json_t *cases_json(const TestReport *cases);
/* The texts in `cases` point into `value`. */
MUST_CHECK bool cases_from_json(Pool *pool, const json_t *value, TestReport *cases);
