/* Texts that their tools read line by line. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

const char *without_byte_order_mark(const char *text);
/* Without spaces and line ends at either end. */
const char *line_trimmed(Pool *pool, const char *text);
/* Without their line ends. False if tools could disagree on where a line ends. */
MUST_CHECK bool lines_split(Pool *pool, const Buf *text, Strings *lines);
/* A line that ends in a backslash takes in the next, with the backslash and the line end. */
Strings lines_continued(Pool *pool, const Strings *lines);
/* The runs of bytes between any of `separators`. */
Strings line_words(Pool *pool, const char *text, const char *separators);
