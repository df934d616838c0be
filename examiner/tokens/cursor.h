/* A position in a source file. The text ends with a NUL, so it is safe to look ahead byte by byte
 * until one does not match. */
#pragma once

#include "examiner/tokens/languages.h"

typedef struct {
    const Language *language;
    const char *text;
    const char *at;
    const char *end;
} SourceCursor;

/* At the start of the text, past any byte order mark. */
SourceCursor cursor_start(const Language *language, const Buf *text);
/* Whether `byte` is in `set`. Unlike strchr, it is false for a NUL. */
bool byte_among(char byte, const char *set);
bool byte_in_name(char byte);
/* Moves on, but not past the end. */
void cursor_skip(SourceCursor *cursor, size_t count);
/* Moves past `text` if that is next. */
bool cursor_take(SourceCursor *cursor, const char *text);
/* The length of the operator or other sign that starts here. */
size_t sign_length(const char *at);
