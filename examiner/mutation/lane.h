/* One variant of the workspace on its way through setup and the checks, one job at a time. It ends
 * at the first that does not pass.
 *
 * lane_start; then lane_advance whenever the ticket is readable, until the fate is known. */
#pragma once

#include "examiner/mutation/sample.h"
#include "examiner/run.h"

typedef struct {
    const CheckRun *original;       /* as it went on the snapshot itself */
    const Expectation *expectation; /* or NULL */
} LaneCheck;

typedef VEC(LaneCheck) LaneChecks;

typedef struct {
    Pool pool;
    Rig *rig;
    const LaneChecks *checks;
    Variant variant;
    size_t step;
    size_t check;
    Series series;
    Ticket ticket;
    Fate fate;
} Lane;

/* A lane that has been used must be released first. It starts with step `step` of setup. */
MUST_CHECK bool lane_start(Lane *lane, Rig *rig, const LaneChecks *checks, Variant variant,
                           size_t step, Error *error);
MUST_CHECK bool lane_advance(Lane *lane, Error *error);
/* Cancels its job. A zeroed lane needs none. */
void lane_release(void *lane);
