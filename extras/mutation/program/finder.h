/* What the finders of all families share: a place in the text, and the faults themselves. A finder
 * says where an operator, a number or a statement is; edits.c says what becomes of it. */
#pragma once

#include "examiner/tokens/cursor.h"
#include "extras/mutation/program/edits.h"

typedef struct {
    Pool *pool;
    SourceCursor cursor;
    Edits edits;
} Finder;

typedef enum { SWAP_BINARY, SWAP_LITERAL, SWAP_TEST } SwapPlace;

/* Each adds nothing if it has no fault for these bytes. Call them in the order of the text. */
void fault_swap(Finder *finder, SwapPlace place, const char *at, size_t length);
void fault_number(Finder *finder, const char *at, size_t length);
void fault_add(Finder *finder, EditKind kind, const char *at, size_t length, const char *with);
/* Keeps a place in that order for a statement whose end is not yet known. */
size_t fault_reserve(Finder *finder, const char *at);
void fault_fill(Finder *finder, size_t place, const char *end, const char *with);

void find_in_code(Finder *finder);
void find_in_shell(Finder *finder);
