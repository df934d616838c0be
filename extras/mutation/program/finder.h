/* What the finders of all families share: a place in the text, and the faults themselves. A finder
 * says where an operator, a number or a statement is; edits.c says what becomes of it.
 *
 * The text ends with a NUL, so looking ahead is safe as far as the first byte that does not fit. */
#pragma once

#include "examiner/tokens/languages.h"

typedef struct {
    Pool *pool;
    const Language *language;
    const char *text;
    const char *at;
    const char *end;
    Edits edits;
} Finder;

/* Never true of a NUL. */
bool byte_among(char byte, const char *set);
bool byte_in_name(char byte);
/* Moves on, but not past the end. */
void finder_skip(Finder *finder, size_t count);
/* Moves past `text` if that is next. */
bool finder_take(Finder *finder, const char *text);
/* The length of the operator or other sign that starts here. */
size_t sign_length(const char *at);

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
