/* What a job finds in the workspace: the snapshot, and over it a layer for each earlier step of
 * setup.
 *
 * With overlays, a step's layer holds only its changes. Without, it holds a whole copy. A step that
 * names its inputs runs apart: it starts from those files alone, and its layer is kept in the
 * cache.
 *
 * `root` is where the staging root is, or the plan's folder in a bare run. */
#pragma once

#include "base/error.h"
#include "examiner/sandbox/job.h"
#include "examiner/sandbox/plan.h"

/* The disk on which a step works, in the folder "upper". */
const char *layer_disk(Pool *pool, const char *root, size_t lane, size_t step);
/* The folder with what a step made of the snapshot itself, and not of a variant. */
const char *layer_result(Pool *pool, const char *root, const PlanSettings *setup, size_t step);
/* The folder with the job's own files: a check's files, or a step's inputs. */
const char *layers_view(Pool *pool, const char *root, const JobSettings *job);
/* Whether the job is a step that names its inputs. */
bool layers_is_apart(const PlanSettings *setup, const JobSettings *job);

/* The workspace with which a job starts, as the list of folders that mount_overlay takes. */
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
