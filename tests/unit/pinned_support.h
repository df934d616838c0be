/* Small trees for the tests of pinned files. */
#pragma once

#include "tests/unit/support.h"

#include "examiner/pinned/view.h"

/* From "a=text|b/c|d->target". A file with no text holds its own path; a later one replaces an
 * earlier. */
const Tree *tree_of(const char *files);
/* The defaults, then these words. */
const PinnedPatterns *patterns_of(const char *text);
/* The reference is the base too. */
PinnedView view_of(const char *reference, const char *code, bool has_roster);
/* NULL if there is no such file. */
const char *text_in(const Tree *tree, const char *path);
