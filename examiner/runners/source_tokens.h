/* For listing the tests of a source file in JavaScript, Rust, Java or C. */
#pragma once

#include "examiner/tokens/tokens.h"

/* `extension` names the language: "ts", "rs", "java", "c". The tokens point into `text`. */
Tokens source_tokens(Pool *pool, const char *extension, const Buf *text);
const char *source_text(Pool *pool, const Token *token);
/* The bracket that closes `token`, or the last edge if none does; `token` if it opens nothing. */
const Token *source_group_end(const Token *token);
/* The token after `token` and all that it opens. It never goes past the last edge. */
const Token *source_next(const Token *token);
/* Whether any token from `first` up to `last` is among the words of `list`. */
bool source_has(const Token *first, const Token *last, const char *list);
/* Whether the name at the end of `path` has one of the extensions in `list`. */
bool source_has_extension(const char *path, const char *list);
/* That name without its extension. */
const char *source_stem(Pool *pool, const char *path);
