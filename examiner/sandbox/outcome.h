/* How a job ended, as its supervisor reports it to warrant. */
#pragma once

#include "base/common_types.h"
#include "base/error.h"

#include <limits.h>

#define SANDBOX_LARGEST_REPORT (64 * MIB)

/* A file that a check has left for the examiner. Its bytes are appended to the job's output. */
typedef struct {
    uint64_t size;
    int error; /* an errno value that says why there is no file, or 0 */
} LeftFile;

typedef struct {
    Result result;
    Cause cause;
    int exit_status; /* -1 if the command did not exit by itself */
    int signal;
    int64_t started;
    uint64_t milliseconds;
    bool had_cgroup;
    LeftFile report;            /* the test report; it follows the command's output */
    LeftFile log;               /* the listeners' log; it follows the report */
    bool shared_its_code;       /* a split check ran its own code in the workspace's cell */
    char missing[NAME_MAX + 1]; /* the missing program that kept the job from starting, or empty */
    Error detail;               /* explains an error, or anything else that the output does not */
} Outcome;
