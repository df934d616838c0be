/* Expectations for runs that measure the checks and earn no warrant.
 *
 * Such runs compare variants with an original tree. A test of the repository's suite that already
 * fails on the original tells nothing about a variant, so it may fail there too. As in a pinned
 * run, only a known runner's tests can be excused. Both functions return a value for
 * RunOptions.expectations. */
#pragma once

#include "examiner/run/run.h"

/* For the run on the original tree: any named test may fail. */
const Expectation *const *known_failures_for_all(Pool *pool, const Checks *checks);
/* For the runs on variants: the tests that failed in `run`, on the original, may fail. */
const Expectation *const *known_failures_from(Pool *pool, const Checks *checks, const Run *run);
