/* Text for and from people: making untrusted bytes safe to show, and small wording helpers. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* Decodes one UTF-8 character. Returns its length, or 0 if the bytes are not UTF-8. */
size_t text_decode(const char *bytes, size_t size, uint32_t *character);
/* How many leading bytes are UTF-8 with no NUL among them. */
size_t text_valid_length(const char *bytes, size_t size);

typedef enum { TEXT_ONE_LINE, TEXT_LINES } TextShape;

/* Appends bytes as UTF-8 that no terminal acts on. Control characters, bidirectional controls and
 * stray bytes become escapes such as \x1b; TEXT_LINES keeps line ends and tabs. */
void text_add_clean(Buf *out, const char *bytes, size_t size, TextShape shape);
const char *text_clean(Pool *pool, const char *text);
/* The start and the end of a long output, cleaned. */
const char *text_excerpt(Pool *pool, const char *bytes, size_t size);
/* A name of any bytes as ASCII, reversibly: "%" and all but printable ASCII become %XX. */
const char *text_percent_encode(Pool *pool, const char *name);
const char *text_percent_decode(Pool *pool, const char *encoded);
const char *text_shell_quote(Pool *pool, const char *word);

/* The choice with the fewest edits from `word`, or NULL if there are no choices. */
const char *text_nearest(const char *word, const Strings *choices);
/* "a, b, c and 12 more". */
const char *text_list(Pool *pool, const Strings *items);
/* A text that may have several lines, on one. */
const char *text_flatten(Pool *pool, const char *text);
/* "1 check", "2 checks". */
const char *text_count(Pool *pool, size_t count, const char *noun);
/* Reads a decimal number of at most `most` from the very start of `text`. `rest` gets
 * what follows. */
MUST_CHECK bool text_number(const char *text, uint64_t most, uint64_t *number, const char **rest);
