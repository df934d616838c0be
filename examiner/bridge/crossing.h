/* What a run across the bridge is given: the files of the check's cell, and the tests to run. */
#pragma once

#include "base/file_tree.h"
#include "examiner/sandbox/job.h"

/* test_side_stage makes this. */
typedef struct {
    const Tree *tree; /* without the dependencies */
    TestLayers layers;
    /* The files that are pinned only because another file leads to them, and that the snapshot has
     * changed or deleted. They may be code under test, so a pass on these copies shows nothing. */
    Strings outdated;
} TestSide;

/* Which of the repository's own tests a run takes across the bridge. */
typedef struct {
    const Strings *tests; /* NULL tries them all, to find those that can cross */
} Crossing;
