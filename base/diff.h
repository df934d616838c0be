/* Differences between two texts, by lines. Time and memory are bounded: where the texts have too
 * little in common, more is shown as changed than need be. */
#pragma once

#include "base/digest.h"

/* For each item of `before`, the place of its match in `after`, or DIFF_UNMATCHED. Places ascend.
 */
#define DIFF_UNMATCHED SIZE_MAX
size_t *diff_match(Pool *pool, const Strings *before, const Strings *after);

/* Hunks only, with no names of files; or one line that says that the texts are binary or too
 * large. Empty if they are equal. NULL stands for an empty text. */
Buf diff_unified(Pool *pool, const Buf *before, const Buf *after, size_t context);
/* Of the hunks with their context, without line numbers: the same after a clean rebase. */
Digest diff_identity(const Buf *before, const Buf *after);
