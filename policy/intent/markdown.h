/* The words of Markdown's blocks, without their markup. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

#include <cmark.h>

/* Marks where bold, italics or code end. No UTF-8 text holds this byte. */
#define EMPHASIS_END "\xff"

/* Front matter is left out. The document lives as long as the pool. */
cmark_node *markdown_parse(Pool *pool, const Buf *text);
cmark_iter *markdown_iterate(Pool *pool, cmark_node *node);
size_t markdown_line(cmark_node *node);

/* The words of a block and of all within it, on one line, with EMPHASIS_END among them. */
const char *markdown_words(Pool *pool, cmark_node *block);
/* Like markdown_words, but line by line. Code and HTML blocks come unchanged, with their empty
 * lines. */
Strings markdown_lines(Pool *pool, cmark_node *block);
/* Removes EMPHASIS_END from such words, and leaves single spaces between them. */
const char *markdown_plain(Pool *pool, const char *words);
/* The parts of `text` between separators, empty ones too. */
Strings markdown_split(Pool *pool, const char *text, char separator);
