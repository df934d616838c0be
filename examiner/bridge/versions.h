/* A test that compares the library's version with the manifest's must not cross the bridge, since
 * the check's cell keeps the pinned manifest when a change raises the version. So the run that
 * finds the crossing tests gets manifests with another version, on which such a test fails. */
#pragma once

#include "examiner/runners/runner.h"

MUST_CHECK bool versions_alter(Pool *pool, const RunnerOptions *options, RunnerFiles *files,
                               Error *error);
