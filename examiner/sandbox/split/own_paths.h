/* Catches a split check that names one of its own files in a call to the workspace's cell. That
 * cell lacks the file, or has the builder's file of that name, so a pass would mean less than it
 * says. */
#pragma once

#include "examiner/sandbox/split/call_check.h"

/* Fails if the call names a file that only the check's cell has, or starts a test runner that would
 * run the builder's tests instead of the check's. */
MUST_CHECK bool own_paths_refuse(const CallCheck *calls, const StandinCall *call, Error *error);
