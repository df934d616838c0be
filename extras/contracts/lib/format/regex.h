/* The regular expressions of JSON Schema's "pattern", without lookaround or back-references.
 *
 * All ways through the pattern are followed at once, so a search takes time in proportion to the
 * pattern's size times the text's. The C library's regexec promises no such bound. */
#pragma once

#include "base/vec.h"

typedef struct RegexStep RegexStep;
typedef VEC(RegexStep) Regex;

/* False if the text uses something else, is malformed, or comes to more than 2,000 steps. */
MUST_CHECK bool regex_compile(Pool *pool, const char *text, Regex *pattern);
/* Whether it matches anywhere in the UTF-8 text. */
bool regex_search(const Regex *pattern, const char *text, size_t size);
