/* What a job finds in the workspace: the snapshot, and over it what each earlier step of setup
 * made.
 *
 * With overlays a step's layer holds only its changes; without, a whole copy. A step with inputs
 * stands apart: it starts from those files alone, and its layer is kept in the cache.
 *
 * `root` is where the staging root is, or the plan's folder in a bare run. */
#pragma once

#include "examiner/sandbox/sandbox.h"

/* The disk on which a step works, in the folder "upper". */
const char *layer_disk(Pool *pool, const char *root, size_t lane, size_t step);
/* Of the snapshot itself. */
const char *layer_result(Pool *pool, const char *root, const PlanSettings *setup, size_t step);
const char *layers_view(Pool *pool, const char *root, const JobSettings *job);
bool layers_is_apart(const PlanSettings *setup, const JobSettings *job);

/* The workspace with which a job starts, as an overlay takes its layers. */
const char *layers_stack(Pool *pool, const char *root, const PlanSettings *setup,
                         const JobSettings *job);
/* The folders that make up a job's test side, the topmost first. */
Strings layers_of_tests(Pool *pool, const char *root, const PlanSettings *setup,
                        const JobSettings *job);
/* Removes what an earlier variant has left on a step's disk. */
MUST_CHECK bool layers_clear(const JobSettings *job, Error *error);
/* Makes a real copy of the workspace with which a job starts. */
MUST_CHECK bool layers_copy(const char *root, const PlanSettings *setup, const JobSettings *job,
                            const char *to, Error *error);
/* Copies what a step with inputs has made to its result's folder. */
MUST_CHECK bool layers_keep(const char *root, const PlanSettings *setup, const JobSettings *job,
                            Error *error);
