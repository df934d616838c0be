#include "examiner/tokens/tokens.h"

#include "base/text.h"

#include <string.h>

/* Rust's limit. With one, looking for the end of a string stays linear. */
enum { LONGEST_FENCE = 255 };

/* An open bracket. If it is a hole in a string, `token` is that string and `quote` its kind. */
typedef struct {
    char bracket;
    bool is_header;
    size_t token;
    Quote quote;
} Nest;

typedef struct {
    Pool *pool;
    SourceCursor *cursor;
    unsigned traits;
    bool is_python;
    bool is_first;
    Tokens tokens;
    VEC(Nest) nests;
} Lexer;

bool token_is(const Token *token, const char *list) {
    return word_among(token->at, token->length, list);
}

bool token_ends_operand(const Token *token) {
    if (token->kind == TOKEN_SIGN)
        return token_is(token, ") ] ++ --") && !token->ends_header;
    return token->kind != TOKEN_EDGE && token->kind != TOKEN_KEYWORD;
}

static Token *last(const Lexer *lexer) {
    return &lexer->tokens.items[lexer->tokens.count - 1];
}

static Nest innermost(const Lexer *lexer) {
    return lexer->nests.count ? lexer->nests.items[lexer->nests.count - 1] : (Nest){0};
}

static void emit(Lexer *lexer, TokenKind kind, const char *start) {
    const Token token = {
        start, (size_t)(lexer->cursor->at - start), kind, innermost(lexer).bracket, lexer->is_first,
        false};
    VEC_PUSH(lexer->pool, &lexer->tokens, token);
    lexer->is_first = false;
}

static bool in_line(const SourceCursor *cursor) {
    return cursor->at < cursor->end && !byte_among(*cursor->at, "\r\n");
}

/* One byte, or a backslash with what it escapes. */
static void step(SourceCursor *cursor, bool escapes) {
    if (!escapes || !cursor_take(cursor, "\\\r\n"))
        cursor_skip(cursor, escapes && *cursor->at == '\\' ? 2 : 1);
}

static bool skip_comment(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    if (cursor_take(cursor, lexer->is_python ? "#" : "//") ||
        (cursor->at - cursor->text <= 3 && lexer->traits & HAS_TOP_STATEMENTS &&
         cursor_take(cursor, "#!"))) {
        while (in_line(cursor))
            step(cursor, lexer->traits & HAS_SPLICES && byte_among(cursor->at[1], "\r\n"));
        return true;
    }
    if (lexer->is_python || !cursor_take(cursor, "/*"))
        return false;
    for (size_t depth = 1; depth && cursor->at < cursor->end;) {
        if (cursor_take(cursor, "*/"))
            depth--;
        else if (lexer->traits & HAS_NESTED_COMMENTS && cursor_take(cursor, "/*"))
            depth++;
        else
            cursor->at++;
    }
    return true;
}

static void skip_directive(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    for (char quote = 0; in_line(cursor);) {
        if (quote ? *cursor->at == quote : byte_among(*cursor->at, "\"'"))
            quote = (char)(quote ? 0 : *cursor->at);
        if (quote || !skip_comment(lexer))
            step(cursor, true);
    }
}

/* Goes on with the last token, a string, up to its end or its next hole. */
static void read_string(Lexer *lexer, Quote quote) {
    SourceCursor *cursor = lexer->cursor;
    const bool has_braces = quote.hole && same(quote.hole, "{");
    const bool doubles_quotes = strchr(quote.open, '@');
    while (quote.is_long ? cursor->at < cursor->end : in_line(cursor)) {
        if ((has_braces && cursor_take(cursor, "{{")) ||
            (doubles_quotes && cursor_take(cursor, "\"\"")))
            continue;
        if (cursor_take(cursor, quote.close)) {
            while (quote.fence == FENCE_QUOTES && *cursor->at == '"')
                cursor->at++;
            break;
        }
        if (quote.hole && cursor_take(cursor, quote.hole)) {
            VEC_PUSH(lexer->pool, &lexer->nests,
                     (Nest){'{', false, lexer->tokens.count - 1, quote});
            emit(lexer, TOKEN_EDGE, cursor->at);
            return;
        }
        step(cursor, !quote.is_raw && !(has_braces && cursor->at[1] == '{'));
    }
    last(lexer)->length = (size_t)(cursor->at - last(lexer)->at);
}

/* Reads what follows the opening of a raw string, and works out its end. */
static bool take_fence(Lexer *lexer, Quote *quote) {
    SourceCursor *cursor = lexer->cursor;
    const char *fence = cursor->at;
    const bool is_named = quote->fence == FENCE_NAME;
    const char mark = quote->fence == FENCE_HASHES ? '#' : '"';
    int size = 0;
    while (size < LONGEST_FENCE &&
           (is_named ? fence[size] > ' ' && fence[size] != '(' : fence[size] == mark))
        size++;
    cursor->at += size;
    if (quote->fence != FENCE_QUOTES && !cursor_take(cursor, is_named ? "(" : "\""))
        return false;
    /* Kotlin's, which have holes, always end with three. */
    if (!quote->hole)
        quote->close = is_named ? pool_printf(lexer->pool, ")%.*s\"", size, fence)
                                : pool_printf(lexer->pool, "%s%.*s", quote->close, size, fence);
    return true;
}

/* A string whose first `prefix` bytes, such as the "u8" or "rb", come before its row's opening. */
static bool take_string(Lexer *lexer, size_t prefix) {
    SourceCursor *cursor = lexer->cursor;
    const char *start = cursor->at;
    for (const Quote *row = cursor->language->quotes; row->open; row++) {
        Quote quote = *row;
        cursor->at = start + prefix;
        if (!cursor_take(cursor, quote.open) || (quote.fence && !take_fence(lexer, &quote)))
            continue;
        if (lexer->is_python && strcspn(start, "fFtT\"'") < prefix)
            quote.hole = "{";
        emit(lexer, TOKEN_STRING, start);
        read_string(lexer, quote);
        return true;
    }
    cursor->at = start;
    return false;
}

static size_t string_prefix(const Lexer *lexer) {
    const char *at = lexer->cursor->at;
    const char *letters = lexer->is_python                ? "rRbBuUfFtT"
                          : lexer->traits & HAS_LIFETIMES ? "bc"
                          : lexer->traits & HAS_SPLICES   ? "LuU8"
                                                          : "";
    return *at == '8' || !byte_among(*at, letters) ? 0 : 1 + (size_t)byte_among(at[1], letters);
}

static bool at_lifetime(const Lexer *lexer) {
    const char *at = lexer->cursor->at;
    uint32_t character = 0;
    return lexer->traits & HAS_LIFETIMES && *at == '\'' && byte_in_name(at[1]) &&
           at[1 + text_decode(at + 1, (size_t)(lexer->cursor->end - at - 1), &character)] != '\'';
}

static void read_name(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    const char *start = cursor->at++;
    while (byte_in_name(*cursor->at) || (*cursor->at == '$' && lexer->traits & HAS_REGEXES))
        cursor->at++;
    const bool is_keyword =
        word_among(start, (size_t)(cursor->at - start), cursor->language->keywords) &&
        (lexer->is_python || !token_is(last(lexer), ". ?."));
    emit(lexer, is_keyword ? TOKEN_KEYWORD : TOKEN_NAME, start);
}

static void read_number(Lexer *lexer) {
    const char *start = lexer->cursor->at;
    const char *exponent = byte_among(start[1], "xX") ? "pP" : "eE";
    const char *at = start + 1;
    while (byte_in_name(*at) || (*at == '.' && at[1] != '.') ||
           (byte_among(*at, "+-") && byte_among(at[-1], exponent) && at[-2] != 'z' /* usize */) ||
           (*at == '\'' && lexer->traits & HAS_DIGIT_QUOTES && byte_in_name(at[1])))
        at++;
    lexer->cursor->at = at;
    emit(lexer, TOKEN_NUMBER, start);
}

static void read_regex(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    const char *start = cursor->at++;
    for (bool in_class = false; in_line(cursor) && (in_class || !cursor_take(cursor, "/"));) {
        in_class = *cursor->at == '[' || (in_class && *cursor->at != ']');
        step(cursor, true);
    }
    emit(lexer, TOKEN_STRING, start);
}

static void read_sign(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    const char *start = cursor->at;
    const Nest nest = innermost(lexer);
    /* After a colon comes a format, which is text again. */
    if (nest.quote.hole && (*start == '}' || (*start == ':' && same(nest.quote.hole, "{")))) {
        cursor->at++;
        lexer->nests.count--;
        lexer->tokens.count = nest.token + 1;
        lexer->is_first = false;
        read_string(lexer, nest.quote);
        return;
    }
    const Token *before = last(lexer);
    const bool is_header = before->kind == TOKEN_KEYWORD &&
                           (token_is(before, "if for while foreach with") ||
                            (token_is(before, "await") && token_is(before - 1, "for")));
    const bool closes = nest.bracket && *start == strchr("()[]{}", nest.bracket)[1];
    cursor->at += sign_length(start);
    lexer->nests.count -= closes;
    emit(lexer, TOKEN_SIGN, start);
    last(lexer)->ends_header = closes && nest.is_header;
    if (byte_among(*start, "([{"))
        VEC_PUSH(lexer->pool, &lexer->nests,
                 (Nest){.bracket = *start, .is_header = is_header && !lexer->is_python});
}

static bool skip_space(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    if (*cursor->at == '\\') {
        step(cursor, byte_among(cursor->at[1], "\r\n"));
        return true;
    }
    if (!byte_among(*cursor->at, " \t\f\v\r\n"))
        return skip_comment(lexer);
    lexer->is_first |= !in_line(cursor) && !(lexer->is_python && lexer->nests.count);
    cursor->at++;
    return true;
}

static void read_token(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    const char byte = *cursor->at;
    const bool wants_operand = byte_among(byte, "/<") && !token_ends_operand(last(lexer));
    if (byte == '#' && lexer->is_first && lexer->traits & HAS_DIRECTIVES)
        skip_directive(lexer);
    else if (!at_lifetime(lexer) && take_string(lexer, string_prefix(lexer)))
        return;
    else if (byte >= '0' && byte <= '9')
        read_number(lexer);
    else if (byte_in_name(byte) || byte == '$' || byte == '\'')
        read_name(lexer);
    else if (wants_operand && byte == '/' && lexer->traits & HAS_REGEXES &&
             !(token_is(last(lexer), "!") && token_ends_operand(last(lexer) - 1) &&
               !last(lexer)->is_first))
        read_regex(lexer);
    else if (wants_operand && byte == '<' && lexer->traits & HAS_MARKUP &&
             !token_is(last(lexer), "}"))
        cursor->at = cursor->end; /* JSX, whose text we cannot tell from code */
    else
        read_sign(lexer);
}

Tokens tokens_read(Pool *pool, SourceCursor *cursor) {
    Lexer lexer = {.pool = pool,
                   .cursor = cursor,
                   .traits = cursor->language->traits,
                   .is_python = cursor->language->family == FAMILY_PYTHON};
    emit(&lexer, TOKEN_EDGE, cursor->at);
    lexer.is_first = true;
    while (cursor->at < cursor->end)
        if (!skip_space(&lexer))
            read_token(&lexer);
    /* A hole that never closes makes a string of all the rest. */
    EACH (nest, lexer.nests)
        if (nest->quote.hole && nest->token < lexer.tokens.count)
            lexer.tokens.count = nest->token;
    lexer.is_first = true;
    emit(&lexer, TOKEN_EDGE, cursor->at);
    return lexer.tokens;
}
