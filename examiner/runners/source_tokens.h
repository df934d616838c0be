/* Helpers for walking the tokens of a source file in JavaScript, Rust, Java or C, with which the
 * runners list a file's tests. */
#pragma once

#include "examiner/tokens/tokens.h"

/* `extension` names the language: "ts", "rs", "java", "c". The tokens point into `text`. */
Tokens source_tokens(Pool *pool, const char *extension, const Buf *text);
const char *source_text(Pool *pool, const Token *token);
/* The bracket that closes `token`, or the final TOKEN_EDGE if none does. If `token` is no opening
 * bracket, `token` itself. */
const Token *source_group_end(const Token *token);
/* The last token of the Rust item or Java declaration that `token` is in front of: its ";", or the
 * "}" of its body. */
const Token *source_item_end(const Token *token);
/* The next token, skipping the whole group if `token` opens one. Stops at the final TOKEN_EDGE. */
const Token *source_next(const Token *token);
/* Whether any token from `first` up to `last` is among the words of `list`. */
bool source_has(const Token *first, const Token *last, const char *list);
/* Whether the name at the end of `path` has one of the extensions in `list`. */
bool source_has_extension(const char *path, const char *list);
/* The name at the end of `path`, without its extension. */
const char *source_stem(Pool *pool, const char *path);
