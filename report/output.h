/* Text for people, gathered in memory. All of it is cleaned on the way in, so no name or output can
 * start a line of its own, reach a terminal as a control sequence, or be a workflow command in the
 * log of a GitHub job. */
#pragma once

#include "base/json.h"
#include "base/text.h"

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
/* One line of someone else's, behind a bar. It keeps its tabs. */
void out_code(Out *out, int indent, Style style, const char *line);
/* Someone else's words: their first and last lines, each behind a bar. */
void out_quote(Out *out, int indent, const char *words);
/* Prints a value as one line of ASCII, and frees it. */
void out_json(Out *out, json_t *value);
/* Likewise as part of a line, after some punctuation. */
void out_json_part(Out *out, const char *before, json_t *value);

typedef enum { SPELL_TEXT, SPELL_JSON, SPELL_XML } Spelling;

/* Adds text that is clean already. A character that would open a workflow command is escaped. */
void out_inert(Out *out, const char *bytes, size_t size, Spelling spelling);

/* The first and last lines of someone else's words, each cut to a length that can be read. */
Strings out_clip(Pool *pool, const char *words);
