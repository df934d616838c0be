/* Text for people, gathered in memory. All of it is cleaned on the way in, so no name or output can
 * start a line of its own or reach a terminal as a control sequence. */
#pragma once

#include "base/json.h"

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_GOOD, STYLE_BAD, STYLE_WARNING } Style;

typedef struct {
    Buf text;
    bool has_colour;
} Out;

/* Part of a line; the same, and then the line's end; an empty line. */
PRINTF_LIKE(3, 4) void out_part(Out *out, Style style, const char *format, ...);
PRINTF_LIKE(3, 4) void out_line(Out *out, Style style, const char *format, ...);
void out_gap(Out *out);
/* The label of a row in a two-column layout, indented and padded. */
void out_label(Out *out, const char *label);
/* Someone else's words: their first and last lines, each behind a bar. */
void out_quote(Out *out, int indent, const char *words);
/* Prints a value as one line of ASCII, and frees it. */
void out_json(Out *out, json_t *value);
/* Likewise as part of a line, after some punctuation. */
void out_json_part(Out *out, const char *before, json_t *value);

/* "a, b, c and 12 more". */
const char *out_list(Pool *pool, const Strings *items);
/* A text that may have several lines, on one. */
const char *out_flatten(Pool *pool, const char *text);
