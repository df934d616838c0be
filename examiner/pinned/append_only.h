/* Tells whether a source file has only been extended, so that what it defined before is unchanged.
 * It goes by lines and their indentation, in any language. What it does not know is no extension.
 */
#pragma once

#include "base/buf.h"
#include "base/map.h"

/* The words of the code under test, in the files that differ between two trees. */
typedef struct {
    Map before;
    Map after;
} CodeWords;

void append_only_add_words(Pool *pool, const char *text, Map *words);
/* True if `after` differs only by comments, by definitions and imports of new names, by new names
 * in lists, and by names that the code under test has changed too. */
bool append_only_is_all(const Buf *before, const Buf *after, const CodeWords *code);
