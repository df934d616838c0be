/* The edits that each make one small fault in a source file. They are found by tokens, and never
 * lie in a comment or a string. The text is the builder's. */
#pragma once

#include "examiner/tokens/languages.h"

typedef enum {
    EDIT_COMPARISON,
    EDIT_ARITHMETIC,
    EDIT_CONSTANT,
    EDIT_BOOLEAN,
    EDIT_STATEMENT,
} EditKind;

extern const char *const EDIT_KIND_NAMES[];

/* `replacement` takes the place of `length` bytes, which lie on one line. */
typedef struct {
    size_t offset;
    size_t length;
    const char *replacement;
    EditKind kind;
} Edit;

typedef VEC(Edit) Edits;

/* In the order of their offsets. No two give the same text, and none gives the text itself. */
Edits edits_find(Pool *pool, const Language *language, const Buf *text);
