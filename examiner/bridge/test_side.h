/* What the check's cell has in the place of the workspace when tests cross the bridge: the
 * reference's tests and harness, and the dependencies that setup has made from the reference.
 *
 * So nothing of the builder's is there, and no source of the library on which a test could pass. */
#pragma once

#include "examiner/prepare/setup.h"

typedef struct {
    const Tree *tree; /* without the dependencies */
    TestLayers layers;
    /* Its files that are pinned only because another leads to them, and that the snapshot has
     * changed or deleted. They may be code under test, so a pass on these copies shows nothing. */
    Strings outdated;
} TestSide;

/* Which of the repository's own tests a run takes across the bridge. */
typedef struct {
    const Strings *tests; /* NULL tries them all, to find those that can cross */
} Crossing;

/* Whether it says how tests are compiled. The check's cell gets it, though it is not pinned. */
bool test_side_is_transform(const char *path);
/* Whether a runner in the check's cell could load it as a module. */
bool test_side_can_run(const char *path);
/* The part of a reference that the check's cell gets. It borrows from `reference`. */
MUST_CHECK bool test_side_select(Pool *pool, const Baseline *baseline, const Tree *reference,
                                 const Tree **tests, Error *error);
/* `steps` are the stage's own, and have passed. Without a reference the test side is empty. */
MUST_CHECK bool test_side_stage(Stage *stage, const StepRuns *steps, const Tree *reference,
                                TestSide *side, Error *error);
