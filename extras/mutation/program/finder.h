/* What the finders of all families of languages share. A finder says where an operator, a number or
 * a statement is, and these functions add the edits that put a fault there. */
#pragma once

#include "examiner/tokens/cursor.h"
#include "extras/mutation/program/edit.h"

typedef struct {
    Pool *pool;
    SourceCursor cursor;
    Edits edits;
} Finder;

typedef enum { SWAP_BINARY, SWAP_LITERAL, SWAP_TEST } SwapPlace;

/* Each adds nothing if it has no fault for these bytes. Call them in the order of the text. */
void finder_add_swaps(Finder *finder, SwapPlace place, const char *at, size_t length);
void finder_add_number(Finder *finder, const char *at, size_t length);
void finder_add(Finder *finder, EditKind kind, const char *at, size_t length, const char *with);
/* Keeps a place in that order for a statement whose end is not yet known. */
size_t finder_reserve(Finder *finder, const char *at);
/* Completes a reserved edit, unless it would span lines. An edit that is never filled is dropped.
 */
void finder_fill(Finder *finder, size_t place, const char *end, const char *with);

/* The finders: in code_edits.c and shell_edits.c. */
void find_in_code(Finder *finder);
void find_in_shell(Finder *finder);
