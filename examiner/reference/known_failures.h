/* For runs that measure the checks, and earn no warrant. A test of the repository's suite that
 * fails on the tree that they start from tells nothing of another, so it may fail there too. As in
 * a pinned run, that takes a known runner. */
#pragma once

#include "examiner/run/run.h"

/* Each gives a run's `expectations`. These are for the tree that they start from. */
const Expectation *const *known_failures_for_all(Pool *pool, const Checks *checks);
/* These are for the others, from a run on that tree. */
const Expectation *const *known_failures_from(Pool *pool, const Checks *checks, const Run *run);
