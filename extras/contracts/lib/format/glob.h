/* A contract's globs: "*" is any text, slashes included; "?" is one character; "[a-z]" and "[!a-z]"
 * are one of a set. A backslash is an ordinary character, and so is a "[" that nothing closes.
 *
 * A match takes time in proportion to the pattern's length times the text's, at worst.
 *
 * fnmatch would give other answers: in the C locale its "?" is one byte, and it gives a meaning to
 * "[^a]" and "[[:alpha:]]". Nor can it tell whether one pattern covers another. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

enum { GLOB_LONGEST = 4096, GLOB_LONGEST_TEXT = 64 * 1024 };

/* False for a text past the limit. */
bool globs_match(const Strings *patterns, const char *text);
/* True only if `outer` matches every text that `inner` does. It may miss a case. */
bool glob_covers(const char *outer, const char *inner);
/* The pattern that matches this text alone. */
const char *glob_escape(Pool *pool, const char *text);
/* The one text that a pattern matches, or NULL if it has a wildcard. */
const char *glob_literal(Pool *pool, const char *pattern);
