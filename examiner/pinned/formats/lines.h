/* Helpers for files that their tools read line by line. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

const char *without_byte_order_mark(const char *text);
/* `text` without spaces and line ends at either end. */
const char *line_trimmed(Pool *pool, const char *text);
/* Gives the lines without their line ends. Fails if tools could disagree on where a line ends. */
MUST_CHECK bool lines_split(Pool *pool, const Buf *text, Strings *lines);
/* Joins each line that ends in a backslash to the next, keeping the backslash and the line end. */
Strings lines_continued(Pool *pool, const Strings *lines);
/* The part of `line` before the first `mark`, or all of it. */
const char *line_before(Pool *pool, const char *line, const char *mark);
/* The place after the string that the quote at `at` opens, or NULL if the string is not closed. A
 * backslash escapes the next byte. */
const char *after_quoted_string(const char *at);
/* The runs of bytes between any of `separators`. */
Strings line_words(Pool *pool, const char *text, const char *separators);
