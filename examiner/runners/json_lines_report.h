/* The report that our own reporters write inside a runner: one JSON object on each line.
 *
 *   {"name": "tests/test_a.py::test_b", "outcome": "passed", "message": ""}
 *   {"fault": true}   the run fails for a cause beside its cases, such as a coverage limit
 *   {"end": true}     the report is whole
 *
 * An outcome is "passed", "skipped", "failed", or "unbuilt" for a file that does not load. */
#pragma once

#include "examiner/runners/runner.h"

/* A row's `read`. Any status but 0 and 1 is another fault. */
MUST_CHECK bool runner_read_lines(Pool *pool, const RunnerEnd *end, RunnerReport *report,
                                  Error *error);
