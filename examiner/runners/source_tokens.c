#include "examiner/runners/source_tokens.h"

#include "base/path.h"

#include <string.h>

Tokens source_tokens(Pool *pool, const char *extension, const Buf *text) {
    const Language *language = language_of(pool_printf(pool, "a.%s", extension), text);
    SourceCursor cursor = cursor_start(language, text);
    return tokens_read(pool, &cursor);
}

const char *source_text(Pool *pool, const Token *token) {
    return pool_copy(pool, token->at, token->length);
}

const Token *source_group_end(const Token *token) {
    for (long depth = 0; token->kind != TOKEN_EDGE; token++) {
        if (token->kind == TOKEN_SIGN)
            depth += token_is(token, "( [ {") - token_is(token, ") ] }");
        if (depth <= 0)
            break;
    }
    return token;
}

const Token *source_next(const Token *token) {
    const Token *end = source_group_end(token);
    return end->kind == TOKEN_EDGE ? end : end + 1;
}

const Token *source_item_end(const Token *token) {
    while (token->kind != TOKEN_EDGE && !token_is(token, "{ ;"))
        token = source_next(token);
    return source_group_end(token);
}

bool source_has(const Token *first, const Token *last, const char *list) {
    for (const Token *token = first; token < last; token++)
        if (token_is(token, list))
            return true;
    return false;
}

bool source_has_extension(const char *path, const char *list) {
    const char *dot = strrchr(path_name(path), '.');
    return dot && word_among(dot + 1, strlen(dot + 1), list);
}

const char *source_stem(Pool *pool, const char *path) {
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return pool_copy(pool, name, dot ? (size_t)(dot - name) : strlen(name));
}
