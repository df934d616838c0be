/* What the check's cell has in the place of the workspace when tests cross the bridge: the
 * reference's tests and harness, and the dependencies that setup has made from the reference.
 *
 * So the cell holds no file of the builder's, and no copy of the library on which a test could pass
 * instead. */
#pragma once

#include "examiner/bridge/crossing.h"
#include "examiner/prepare/setup.h"

/* Whether the file says how tests are compiled. The check's cell gets it, though it is not pinned.
 */
bool test_side_is_transform(const char *path);
/* Whether a runner in the check's cell could load the file as a module. */
bool test_side_can_run(const char *path);
/* The part of a reference that the check's cell gets. It borrows from `reference`. */
MUST_CHECK bool test_side_select(Pool *pool, const Baseline *baseline, const Tree *reference,
                                 const Tree **tests, Error *error);
/* Writes the test side into `stage`. `steps` are the stage's own setup steps, and must have passed.
 * Without a reference the test side is empty. `lacking` gets the steps whose inputs differ in the
 * reference: the caller must run them there, and add their output. */
MUST_CHECK bool test_side_stage(Stage *stage, const StepRuns *steps, const Tree *reference,
                                TestSide *side, Steps *lacking, Error *error);
