/* Differences between two texts, by lines. Time and memory are bounded: where the texts have too
 * little in common, more is shown as changed than need be. */
#pragma once

#include "base/digest.h"

#define DIFF_UNMATCHED SIZE_MAX

/* Returns, for each item of `before`, the index of its match in `after`, or DIFF_UNMATCHED. The
 * indexes ascend. */
size_t *diff_match(Pool *pool, const Strings *before, const Strings *after);

/* Returns the hunks of a unified diff, without file names, or one line that says that the texts are
 * binary or too large. The result is empty if the texts are equal. NULL stands for an
 * empty text. */
Buf diff_unified(Pool *pool, const Buf *before, const Buf *after, size_t context);
/* A digest of the hunks and their context. It leaves out line numbers, so that a change has the
 * same digest after a clean rebase. */
Digest diff_identity(const Buf *before, const Buf *after);
