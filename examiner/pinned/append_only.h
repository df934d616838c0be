/* Tells whether a source file has only been extended, so that what it defined before is unchanged.
 * The comparison goes by lines and their indentation, in any language. An edit that it does not
 * recognise counts as a change, not as an extension. */
#pragma once

#include "base/buf.h"
#include "base/map.h"

/* The words of the code under test, in the files that differ between two trees. */
typedef struct {
    Map before;
    Map after;
} CodeWords;

/* Adds each word of `text` to the set `words`. */
void append_only_add_words(Pool *pool, const char *text, Map *words);
/* True if `after` differs only by comments, by definitions and imports of new names, by new names
 * in lists, and by names that the code under test has changed too. */
bool append_only_is_all(const Buf *before, const Buf *after, const CodeWords *code);
