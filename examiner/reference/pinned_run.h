/* Runs checks on a snapshot, and the shared ones also on its pinned views. Each check gets one
 * result: that of the first run that does not pass, or else that of the snapshot as it ships. */
#pragma once

#include "examiner/reference/pin_sources.h"
#include "examiner/run/run.h"

/* Like run_checks. `pins` need not be filled in before `options->on_snapshot` has returned. */
MUST_CHECK bool run_pinned(Pool *pool, const RunOptions *options, const PinOptions *pins,
                           Store *store, Run *run, Error *error);
