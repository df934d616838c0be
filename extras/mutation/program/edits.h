/* The edits that each make one small fault in a source file. They are found by tokens, and never
 * lie in a comment or a string. The text is the builder's. */
#pragma once

#include "examiner/tokens/languages.h"
#include "extras/mutation/program/edit.h"

/* In the order of their offsets. No two give the same text, and none gives the text itself. */
Edits edits_find(Pool *pool, const Language *language, const Buf *text);
