/* Setup runs the builder's code, which could rewrite a file before a check reads it. So one more
 * layer lies over those of the steps, and gives each file of the snapshot its own bytes again.
 *
 * What setup made of a file stays only if the policy names it as generated. Any other product that
 * setup built differently is an error: putting it back would test an old build, and keeping it
 * would test what does not ship. */
#pragma once

#include "examiner/sandbox/cell.h"

/* In the workspace of a step: lists of the snapshot's files that make or ninja has a rule for. */
#define RESTORE_TARGETS ".warrant-targets"

/* For a warden. It makes the layer of the step `terms->step`. The command in the job's `script` is
 * the patterns of the generated files. */
MUST_CHECK bool restore_snapshot(const Site *site, const JobTerms *terms, int script, Error *error);
