/* One small fault, as a change to the text of a source file. */
#pragma once

#include "base/vec.h"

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
