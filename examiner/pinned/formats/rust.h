/* Finds the modules and functions of a Rust source, and tells which of them are tests. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* A module or a function. Places count bytes from the text's start. */
typedef struct {
    const char *parent; /* the path of the inline modules around it, as in "::mod a::mod b" */
    const char *path;   /* `parent`, and the item's own kind and name */
    size_t start;       /* where the item before it ends */
    size_t end;
    size_t last_item_end; /* in an inline module that is not for tests; else 0 */
    bool is_test;         /* it is compiled only for tests */
    bool is_declaration;  /* as in "mod a;" */
} RustItem;

typedef struct {
    VEC(RustItem) items; /* in the order of their starts; none from inside a test */
    size_t last_item_end;
    bool is_all_tests; /* it starts with #![cfg(test)] */
} RustFile;

/* Fails if a bracket, string or comment is not closed. */
MUST_CHECK bool rust_parse(Pool *pool, const Buf *text, RustFile *file);
/* The text of each item that is a test, with its path. The whole text if it cannot be parsed. */
const char *rust_tests_text(Pool *pool, const Buf *text);
