/* Text for people, gathered in memory. All of it is cleaned on the way in, so that no name or
 * output can start a line of its own, reach a terminal as a control sequence, or be a workflow
 * command in the log of a GitHub job. */
#pragma once

#include "base/json.h"
#include "base/text.h"

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_GOOD, STYLE_BAD, STYLE_WARNING } Style;

typedef struct {
    Buf text;
    bool has_colour;
} Out;

/* Adds part of a line. */
PRINTF_LIKE(3, 4) void out_part(Out *out, Style style, const char *format, ...);
/* Adds the last part of a line, and ends the line. */
PRINTF_LIKE(3, 4) void out_line(Out *out, Style style, const char *format, ...);
/* Adds a line end, which makes an empty line if the last one was complete. */
void out_gap(Out *out);
/* An empty line, and then a bold one. */
void out_heading(Out *out, const char *heading);
/* The label of a row in a two-column layout, indented and padded. */
void out_label(Out *out, const char *label);
/* A whole row of that layout. */
void out_field(Out *out, const char *label, const char *text);
/* Quotes one line of untrusted text behind a bar. The line keeps its tabs. */
void out_code(Out *out, int indent, Style style, const char *line);
/* Quotes the first and last lines of untrusted text, each behind a bar. */
void out_quote(Out *out, int indent, const char *words);
/* Prints a value as one line of ASCII, and frees it. */
void out_json(Out *out, json_t *value);
/* Prints the punctuation `before` and then a value, without a line end. Frees the value. */
void out_json_part(Out *out, const char *before, json_t *value);

typedef enum { SPELL_TEXT, SPELL_JSON, SPELL_XML } Spelling;

/* Adds text that is clean already. A character that would open a workflow command is escaped. */
void out_inert(Out *out, const char *bytes, size_t size, Spelling spelling);

/* The first and last lines of untrusted text, each cut to a length that can be read. */
Strings out_clip(Pool *pool, const char *words);
