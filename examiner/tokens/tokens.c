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
    Finder *finder;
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
        start, (size_t)(lexer->finder->at - start), kind, innermost(lexer).bracket, lexer->is_first,
        false};
    VEC_PUSH(lexer->pool, &lexer->tokens, token);
    lexer->is_first = false;
}

static bool in_line(const Finder *finder) {
    return finder->at < finder->end && !byte_among(*finder->at, "\r\n");
}

/* One byte, or a backslash with what it escapes. */
static void step(Finder *finder, bool escapes) {
    if (!escapes || !finder_take(finder, "\\\r\n"))
        finder_skip(finder, escapes && *finder->at == '\\' ? 2 : 1);
}

static bool skip_comment(Lexer *lexer) {
    Finder *finder = lexer->finder;
    if (finder_take(finder, lexer->is_python ? "#" : "//") ||
        (finder->at - finder->text <= 3 && lexer->traits & HAS_TOP_STATEMENTS &&
         finder_take(finder, "#!"))) {
        while (in_line(finder))
            step(finder, lexer->traits & HAS_SPLICES && byte_among(finder->at[1], "\r\n"));
        return true;
    }
    if (lexer->is_python || !finder_take(finder, "/*"))
        return false;
    for (size_t depth = 1; depth && finder->at < finder->end;) {
        if (finder_take(finder, "*/"))
            depth--;
        else if (lexer->traits & HAS_NESTED_COMMENTS && finder_take(finder, "/*"))
            depth++;
        else
            finder->at++;
    }
    return true;
}

static void skip_directive(Lexer *lexer) {
    Finder *finder = lexer->finder;
    for (char quote = 0; in_line(finder);) {
        if (quote ? *finder->at == quote : byte_among(*finder->at, "\"'"))
            quote = (char)(quote ? 0 : *finder->at);
        if (quote || !skip_comment(lexer))
            step(finder, true);
    }
}

/* Goes on with the last token, a string, up to its end or its next hole. */
static void read_string(Lexer *lexer, Quote quote) {
    Finder *finder = lexer->finder;
    const bool has_braces = quote.hole && same(quote.hole, "{");
    const bool doubles_quotes = strchr(quote.open, '@');
    while (quote.is_long ? finder->at < finder->end : in_line(finder)) {
        if ((has_braces && finder_take(finder, "{{")) ||
            (doubles_quotes && finder_take(finder, "\"\"")))
            continue;
        if (finder_take(finder, quote.close)) {
            while (quote.fence == FENCE_QUOTES && *finder->at == '"')
                finder->at++;
            break;
        }
        if (quote.hole && finder_take(finder, quote.hole)) {
            VEC_PUSH(lexer->pool, &lexer->nests,
                     (Nest){'{', false, lexer->tokens.count - 1, quote});
            emit(lexer, TOKEN_EDGE, finder->at);
            return;
        }
        step(finder, !quote.is_raw && !(has_braces && finder->at[1] == '{'));
    }
    last(lexer)->length = (size_t)(finder->at - last(lexer)->at);
}

/* Reads what follows the opening of a raw string, and works out its end. */
static bool take_fence(Lexer *lexer, Quote *quote) {
    Finder *finder = lexer->finder;
    const char *fence = finder->at;
    const bool is_named = quote->fence == FENCE_NAME;
    const char mark = quote->fence == FENCE_HASHES ? '#' : '"';
    int size = 0;
    while (size < LONGEST_FENCE &&
           (is_named ? fence[size] > ' ' && fence[size] != '(' : fence[size] == mark))
        size++;
    finder->at += size;
    if (quote->fence != FENCE_QUOTES && !finder_take(finder, is_named ? "(" : "\""))
        return false;
    /* Kotlin's, which have holes, always end with three. */
    if (!quote->hole)
        quote->close = is_named ? pool_printf(lexer->pool, ")%.*s\"", size, fence)
                                : pool_printf(lexer->pool, "%s%.*s", quote->close, size, fence);
    return true;
}

/* A string whose first `prefix` bytes, such as the "u8" or "rb", come before its row's opening. */
static bool take_string(Lexer *lexer, size_t prefix) {
    Finder *finder = lexer->finder;
    const char *start = finder->at;
    for (const Quote *row = finder->language->quotes; row->open; row++) {
        Quote quote = *row;
        finder->at = start + prefix;
        if (!finder_take(finder, quote.open) || (quote.fence && !take_fence(lexer, &quote)))
            continue;
        if (lexer->is_python && strcspn(start, "fFtT\"'") < prefix)
            quote.hole = "{";
        emit(lexer, TOKEN_STRING, start);
        read_string(lexer, quote);
        return true;
    }
    finder->at = start;
    return false;
}

static size_t string_prefix(const Lexer *lexer) {
    const char *at = lexer->finder->at;
    const char *letters = lexer->is_python                ? "rRbBuUfFtT"
                          : lexer->traits & HAS_LIFETIMES ? "bc"
                          : lexer->traits & HAS_SPLICES   ? "LuU8"
                                                          : "";
    return *at == '8' || !byte_among(*at, letters) ? 0 : 1 + (size_t)byte_among(at[1], letters);
}

static bool at_lifetime(const Lexer *lexer) {
    const char *at = lexer->finder->at;
    uint32_t character = 0;
    return lexer->traits & HAS_LIFETIMES && *at == '\'' && byte_in_name(at[1]) &&
           at[1 + text_decode(at + 1, (size_t)(lexer->finder->end - at - 1), &character)] != '\'';
}

static void read_name(Lexer *lexer) {
    Finder *finder = lexer->finder;
    const char *start = finder->at++;
    while (byte_in_name(*finder->at) || (*finder->at == '$' && lexer->traits & HAS_REGEXES))
        finder->at++;
    const bool is_keyword =
        word_among(start, (size_t)(finder->at - start), finder->language->keywords) &&
        (lexer->is_python || !token_is(last(lexer), ". ?."));
    emit(lexer, is_keyword ? TOKEN_KEYWORD : TOKEN_NAME, start);
}

static void read_number(Lexer *lexer) {
    const char *start = lexer->finder->at;
    const char *exponent = byte_among(start[1], "xX") ? "pP" : "eE";
    const char *at = start + 1;
    while (byte_in_name(*at) || (*at == '.' && at[1] != '.') ||
           (byte_among(*at, "+-") && byte_among(at[-1], exponent) && at[-2] != 'z' /* usize */) ||
           (*at == '\'' && lexer->traits & HAS_DIGIT_QUOTES && byte_in_name(at[1])))
        at++;
    lexer->finder->at = at;
    emit(lexer, TOKEN_NUMBER, start);
}

static void read_regex(Lexer *lexer) {
    Finder *finder = lexer->finder;
    const char *start = finder->at++;
    for (bool in_class = false; in_line(finder) && (in_class || !finder_take(finder, "/"));) {
        in_class = *finder->at == '[' || (in_class && *finder->at != ']');
        step(finder, true);
    }
    emit(lexer, TOKEN_STRING, start);
}

static void read_sign(Lexer *lexer) {
    Finder *finder = lexer->finder;
    const char *start = finder->at;
    const Nest nest = innermost(lexer);
    /* After a colon comes a format, which is text again. */
    if (nest.quote.hole && (*start == '}' || (*start == ':' && same(nest.quote.hole, "{")))) {
        finder->at++;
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
    finder->at += sign_length(start);
    lexer->nests.count -= closes;
    emit(lexer, TOKEN_SIGN, start);
    last(lexer)->ends_header = closes && nest.is_header;
    if (byte_among(*start, "([{"))
        VEC_PUSH(lexer->pool, &lexer->nests,
                 (Nest){.bracket = *start, .is_header = is_header && !lexer->is_python});
}

static bool skip_space(Lexer *lexer) {
    Finder *finder = lexer->finder;
    if (*finder->at == '\\') {
        step(finder, byte_among(finder->at[1], "\r\n"));
        return true;
    }
    if (!byte_among(*finder->at, " \t\f\v\r\n"))
        return skip_comment(lexer);
    lexer->is_first |= !in_line(finder) && !(lexer->is_python && lexer->nests.count);
    finder->at++;
    return true;
}

static void read_token(Lexer *lexer) {
    Finder *finder = lexer->finder;
    const char byte = *finder->at;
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
        finder->at = finder->end; /* JSX, whose text we cannot tell from code */
    else
        read_sign(lexer);
}

Tokens tokens_read(Pool *pool, Finder *finder) {
    Lexer lexer = {.pool = pool,
                   .finder = finder,
                   .traits = finder->language->traits,
                   .is_python = finder->language->family == FAMILY_PYTHON};
    emit(&lexer, TOKEN_EDGE, finder->at);
    lexer.is_first = true;
    while (finder->at < finder->end)
        if (!skip_space(&lexer))
            read_token(&lexer);
    /* A hole that never closes makes a string of all the rest. */
    EACH (nest, lexer.nests)
        if (nest->quote.hole && nest->token < lexer.tokens.count)
            lexer.tokens.count = nest->token;
    lexer.is_first = true;
    emit(&lexer, TOKEN_EDGE, finder->at);
    return lexer.tokens;
}
