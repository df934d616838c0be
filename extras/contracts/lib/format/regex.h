/* The regular expressions of JSON Schema's "pattern", without lookaround or back-references.
 *
 * All ways through the pattern are followed at once, so a search takes time in proportion to the
 * pattern's size times the text's. That lets json_schema.c charge for a search before it starts.
 *
 * PCRE2 is not used, for three reasons.
 * - It backtracks, and the agent writes the text. `^(a+)+$` runs into its default match limit on 41
 *   bytes, so an output that has an answer here would have to be refused as undecided.
 * - Its \s, \v, "." and [[:alpha:]] do not mean what ECMA-262's do. A pattern would have to be
 *   parsed and written anew for it, and the parser is four fifths of this module.
 * - The loader asks whether each pattern is supported, and `verify` and `gate` load the contract.
 *   So either this parser or PCRE2 itself would have to be linked into warrant. */
#pragma once

#include "base/vec.h"

typedef struct RegexStep RegexStep;
typedef VEC(RegexStep) Regex;

/* False if the text uses something else, is malformed, or comes to more than 2,000 steps. */
MUST_CHECK bool regex_compile(Pool *pool, const char *text, Regex *pattern);
/* Whether it matches anywhere in the UTF-8 text. */
bool regex_search(const Regex *pattern, const char *text, size_t size);
