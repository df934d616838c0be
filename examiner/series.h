/* The trials of one check on one workspace, which together give one result.
 *
 * series_start; then series_job and series_take for each trial, until series_is_decided. */
#pragma once

#include "examiner/cases/cases.h"
#include "examiner/rig.h"

typedef struct {
    Pool *pool; /* of the trials and the cases */
    const Check *check;
    const Trials *earlier; /* whose seeds are used again, or NULL */
    uint64_t seed;         /* of the trial under way */
    Trials trials;
    size_t passes;
    Outcome outcome; /* the last trial's, which decides, but with the time of all */
    Cases cases;     /* the last trial's */
    Buf output;      /* of as many of the last trials as its limit holds */
} Series;

/* The output goes in `passing`. */
Series series_start(Pool *pool, Pool *passing, const Check *check, const Trials *earlier);
MUST_CHECK bool series_job(Pool *pool, Rig *rig, Series *series, Job *job, Error *error);
/* For a job that has ended. */
MUST_CHECK bool series_take(Series *series, const Rig *rig, const Ticket *ticket, Error *error);
bool series_is_decided(const Series *series);
