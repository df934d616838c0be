/* Types that both the policy and the ledger use, and the names under which their values
 * are stored. */
#pragma once

#include "base/digest.h"
#include "base/runner_list.h"
#include "base/vec.h"

#define WARRANT_VERSION "0.1.0"

/* Strength and Isolation ascend, and are compared as numbers. */
typedef enum { STRENGTH_JUDGED, STRENGTH_TESTED, STRENGTH_PROVED } Strength;
typedef enum { ISOLATION_NONE, ISOLATION_SHARED, ISOLATION_SPLIT } Isolation;
/* A Result that was never set is an error, not a pass. */
typedef enum { RESULT_ERROR, RESULT_FAIL, RESULT_PASS } Result;

/* How a check reports its test cases. */
typedef enum { CASES_NONE, CASES_JUNIT, CASES_TAP } CasesFormat;

/* Why a check's result is an error. */
typedef enum {
    CAUSE_NONE,
    CAUSE_SANDBOX, /* the cell could not be made */
    CAUSE_START,   /* the command could not be started */
    CAUSE_TIMEOUT,
    CAUSE_MEMORY,
    CAUSE_PROCESSES,
    CAUSE_DISK,
    CAUSE_OUTPUT,
    CAUSE_LOST, /* the cell ended without a report, after the builder's code could run */
    CAUSE_SETUP,
    CAUSE_SERVICE, /* a service of the principal's never got ready */
    CAUSE_SPLIT,   /* a split check mistook the files of one of its cells for the other's */
    CAUSE_BUILD,   /* the code does not build or load with the hidden tests that it brings */
    CAUSE_COUNT,
} Cause;

/* Indexed by the enums above, and ended by NULL. */
extern const char *const STRENGTH_NAMES[];
extern const char *const ISOLATION_NAMES[];
extern const char *const RESULT_NAMES[];
extern const char *const CAUSE_NAMES[];
extern const char *const CASES_FORMAT_NAMES[];

/* The position of `name` among `names`, or -1. */
int term_find(const char *const *names, const char *name);

/* Whether a result counts against the snapshot permanently. That is so for a failure, and for any
 * error that the builder's code could have caused. */
bool result_stands(Result result, Cause cause);

/* Of one grant of credit, or one bond. */
enum { MOST_AMOUNT = 1000000000 };

/* Zero means that no such limit is in force. */
typedef struct {
    uint64_t timeout; /* seconds */
    uint64_t memory;
    uint64_t processes;
    uint64_t disk;
    uint64_t output;
} Limits;

enum { POLICY_MOST_GATES = 256, SETUP_MOST_STEPS = 32 };

/* A program that runs beside a check. It is ready once `ready` exits with 0. */
typedef struct {
    Strings run;
    Strings ready;
    uint64_t timeout;
} Service;

typedef VEC(Service) Services;

/* The parts of a check that may go into signed records. Nothing secret belongs here, because what
 * is signed cannot be redacted later. */
typedef struct {
    const char *id;
    Digest digest;
    bool hidden;
    Strings covers;
    Strength strength;
    Strings tags;
    bool network;
} CheckLabel;

const char *visibility_name(bool hidden);

/* Whether `text` can name a check, tag, gate or incident. Such a name is safe in a selector, a path
 * and a command line. */
bool is_identifier(const char *text);
#define IDENTIFIER_RULE                                                                            \
    "up to 64 letters, digits, '.', '_' and '-', starting with a letter or digit"
