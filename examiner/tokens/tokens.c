#include "examiner/tokens/tokens.h"

#include "base/text.h"

#include <string.h>

/* Rust's limit on the hashes around a raw string. A limit keeps the search for a string's end
 * linear. */
enum { LONGEST_FENCE = 255 };

/* An open bracket. If it is a hole in a string, `token` is that string and `quote` its kind. */
typedef struct {
    char bracket;
    bool is_header; /* it follows `if` or the keyword of a loop */
    size_t token;
    Quote quote;
} Bracket;

typedef struct {
    Pool *pool;
    SourceCursor *cursor;
    unsigned traits;
    bool is_python;
    bool is_first; /* the next token is the first on its line */
    Tokens tokens;
    VEC(Bracket) brackets;
} Lexer;

bool token_is(const Token *token, const char *list) {
    return word_among(token->at, token->length, list);
}

bool token_ends_operand(const Token *token) {
    if (token->kind == TOKEN_SIGN)
        return token_is(token, ") ] ++ --") && !token->ends_header;
    return token->kind != TOKEN_EDGE && token->kind != TOKEN_KEYWORD;
}

static Token *last_token(const Lexer *lexer) {
    return &lexer->tokens.items[lexer->tokens.count - 1];
}

static bool has_trait(const Lexer *lexer, Trait trait) {
    return (lexer->traits & trait) != 0;
}

/* All zero if no bracket is open. */
static Bracket innermost(const Lexer *lexer) {
    if (lexer->brackets.count == 0)
        return (Bracket){0};
    return lexer->brackets.items[lexer->brackets.count - 1];
}

/* Adds the token that reaches from `start` to the cursor. */
static void emit(Lexer *lexer, TokenKind kind, const char *start) {
    const Token token = {.at = start,
                         .length = (size_t)(lexer->cursor->at - start),
                         .kind = kind,
                         .inside = innermost(lexer).bracket,
                         .is_first = lexer->is_first};
    VEC_PUSH(lexer->pool, &lexer->tokens, token);
    lexer->is_first = false;
}

static bool in_line(const SourceCursor *cursor) {
    return cursor->at < cursor->end && !byte_among(*cursor->at, "\r\n");
}

/* Skips one byte. If `allows_escape`, a backslash is skipped together with what it escapes. */
static void skip_character(SourceCursor *cursor, bool allows_escape) {
    if (!allows_escape || *cursor->at != '\\')
        cursor_skip(cursor, 1);
    else if (starts_with(cursor->at, "\\\r\n"))
        cursor_skip(cursor, 3);
    else
        cursor_skip(cursor, 2);
}

static bool take_line_comment_start(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    if (cursor_take(cursor, lexer->is_python ? "#" : "//"))
        return true;
    /* A script may start with a "#!" line, perhaps after a byte order mark. */
    const bool is_at_start = (size_t)(cursor->at - cursor->text) <= strlen(BYTE_ORDER_MARK);
    if (!is_at_start || !has_trait(lexer, HAS_TOP_STATEMENTS))
        return false;
    return cursor_take(cursor, "#!");
}

static bool skip_comment(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    if (take_line_comment_start(lexer)) {
        while (in_line(cursor))
            skip_character(cursor,
                           has_trait(lexer, HAS_SPLICES) && byte_among(cursor->at[1], "\r\n"));
        return true;
    }

    if (lexer->is_python)
        return false;
    if (!cursor_take(cursor, "/*"))
        return false;
    for (size_t depth = 1; depth > 0 && cursor->at < cursor->end;) {
        if (cursor_take(cursor, "*/"))
            depth--;
        else if (has_trait(lexer, HAS_NESTED_COMMENTS) && cursor_take(cursor, "/*"))
            depth++;
        else
            cursor->at++;
    }
    return true;
}

/* Quotes are followed because no comment starts inside a string. */
static void skip_directive(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    char open_quote = '\0';
    while (in_line(cursor)) {
        if (open_quote && *cursor->at == open_quote)
            open_quote = '\0';
        else if (!open_quote && byte_among(*cursor->at, "\"'"))
            open_quote = *cursor->at;

        if (!open_quote && skip_comment(lexer))
            continue;
        skip_character(cursor, true);
    }
}

static bool string_can_go_on(const SourceCursor *cursor, const Quote *quote) {
    if (quote->is_long)
        return cursor->at < cursor->end;
    return in_line(cursor);
}

/* Goes on with the last token, a string, up to its end or its next hole. */
static void read_string(Lexer *lexer, Quote quote) {
    SourceCursor *cursor = lexer->cursor;
    const bool has_braces = quote.hole && same(quote.hole, "{");
    const bool doubles_quotes = strchr(quote.open, '@');
    while (string_can_go_on(cursor, &quote)) {
        /* Where "{" opens a hole, "{{" is a plain brace. In C#'s @"...", "" is a plain quote. */
        if (has_braces && cursor_take(cursor, "{{"))
            continue;
        if (doubles_quotes && cursor_take(cursor, "\"\""))
            continue;

        if (cursor_take(cursor, quote.close)) {
            while (quote.fence == FENCE_QUOTES && *cursor->at == '"')
                cursor->at++;
            break;
        }
        if (quote.hole && cursor_take(cursor, quote.hole)) {
            VEC_PUSH(lexer->pool, &lexer->brackets,
                     (Bracket){.bracket = '{', .token = lexer->tokens.count - 1, .quote = quote});
            emit(lexer, TOKEN_EDGE, cursor->at);
            return;
        }

        /* A backslash does not escape the brace that opens a hole. */
        const bool is_before_hole = has_braces && cursor->at[1] == '{';
        skip_character(cursor, !quote.is_raw && !is_before_hole);
    }
    last_token(lexer)->length = (size_t)(cursor->at - last_token(lexer)->at);
}

static bool is_fence_byte(Fence fence, char byte) {
    if (fence == FENCE_NAME)
        return byte > ' ' && byte != '(';
    if (fence == FENCE_HASHES)
        return byte == '#';
    return byte == '"';
}

/* Reads the fence that follows the opening of a raw string, and sets `quote->close` to match it. */
static bool take_fence(Lexer *lexer, Quote *quote) {
    SourceCursor *cursor = lexer->cursor;
    const char *fence = cursor->at;
    int size = 0;
    while (size < LONGEST_FENCE && is_fence_byte(quote->fence, fence[size]))
        size++;
    cursor->at += size;

    if (quote->fence == FENCE_NAME && !cursor_take(cursor, "("))
        return false;
    if (quote->fence == FENCE_HASHES && !cursor_take(cursor, "\""))
        return false;

    /* Only Kotlin's raw strings have both a fence and holes. They always end with three quotes. */
    if (quote->hole)
        return true;
    if (quote->fence == FENCE_NAME)
        quote->close = pool_printf(lexer->pool, ")%.*s\"", size, fence);
    else
        quote->close = pool_printf(lexer->pool, "%s%.*s", quote->close, size, fence);
    return true;
}

/* Reads a string if one starts here. Its first `prefix` bytes are letters such as "u8" or "rb". */
static bool take_string(Lexer *lexer, size_t prefix) {
    SourceCursor *cursor = lexer->cursor;
    const char *start = cursor->at;
    for (const Quote *row = cursor->language->quotes; row->open; row++) {
        Quote quote = *row;
        cursor->at = start + prefix;
        if (!cursor_take(cursor, quote.open))
            continue;
        if (quote.fence != FENCE_NONE && !take_fence(lexer, &quote))
            continue;

        /* Python's f-strings and t-strings have holes. */
        if (lexer->is_python && strcspn(start, "fFtT\"'") < prefix)
            quote.hole = "{";
        emit(lexer, TOKEN_STRING, start);
        read_string(lexer, quote);
        return true;
    }
    cursor->at = start;
    return false;
}

static const char *string_prefix_letters(const Lexer *lexer) {
    if (lexer->is_python)
        return "rRbBuUfFtT";
    if (has_trait(lexer, HAS_LIFETIMES)) /* Rust */
        return "bc";
    if (has_trait(lexer, HAS_SPLICES)) /* C and C++ */
        return "LuU8";
    return "";
}

/* How many of the next bytes could be the prefix of a string: 0, 1 or 2. */
static size_t string_prefix(const Lexer *lexer) {
    const char *at = lexer->cursor->at;
    const char *letters = string_prefix_letters(lexer);
    if (*at == '8' || !byte_among(*at, letters))
        return 0;
    return byte_among(at[1], letters) ? 2 : 1;
}

/* In Rust, 'a is a lifetime, and 'a' is a character. */
static bool at_lifetime(const Lexer *lexer) {
    const char *at = lexer->cursor->at;
    if (!has_trait(lexer, HAS_LIFETIMES) || *at != '\'' || !byte_in_name(at[1]))
        return false;
    uint32_t character = 0;
    const size_t length = text_decode(at + 1, (size_t)(lexer->cursor->end - at - 1), &character);
    return at[1 + length] != '\'';
}

static void read_name(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    const char *start = cursor->at;
    const bool allows_dollar = has_trait(lexer, HAS_REGEXES); /* JavaScript and TypeScript */
    cursor->at++;
    while (byte_in_name(*cursor->at) || (allows_dollar && *cursor->at == '$'))
        cursor->at++;

    bool is_keyword = word_among(start, (size_t)(cursor->at - start), cursor->language->keywords);
    /* Outside Python, a member may be named like a keyword, as in promise.catch. */
    if (is_keyword && !lexer->is_python)
        is_keyword = !token_is(last_token(lexer), ". ?.");
    emit(lexer, is_keyword ? TOKEN_KEYWORD : TOKEN_NAME, start);
}

/* `exponent` has the letters that start an exponent in this number. */
static bool continues_number(const Lexer *lexer, const char *at, const char *exponent) {
    if (*at == '.') /* two dots are a range */
        return at[1] != '.';
    if (*at == '+' || *at == '-') /* the "e" of Rust's 1usize starts no exponent */
        return byte_among(at[-1], exponent) && at[-2] != 'z';
    if (*at == '\'')
        return has_trait(lexer, HAS_DIGIT_QUOTES) && byte_in_name(at[1]);
    return byte_in_name(*at);
}

static void read_number(Lexer *lexer) {
    const char *start = lexer->cursor->at;
    const char *exponent = byte_among(start[1], "xX") ? "pP" : "eE";
    const char *at = start + 1;
    while (continues_number(lexer, at, exponent))
        at++;
    lexer->cursor->at = at;
    emit(lexer, TOKEN_NUMBER, start);
}

static void read_regex(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    const char *start = cursor->at;
    bool in_class = false; /* a slash between [ and ] does not end the expression */
    cursor->at++;
    while (in_line(cursor)) {
        if (!in_class && cursor_take(cursor, "/"))
            break;
        if (*cursor->at == '[')
            in_class = true;
        else if (*cursor->at == ']')
            in_class = false;
        skip_character(cursor, true);
    }
    emit(lexer, TOKEN_STRING, start);
}

static bool ends_hole(const Bracket *open, char byte) {
    if (!open->quote.hole)
        return false;
    /* In Python and C#, a colon starts the hole's format, which is text again. */
    return byte == '}' || (byte == ':' && same(open->quote.hole, "{"));
}

/* Drops the tokens of the hole, and goes on with the string around it. */
static void leave_hole(Lexer *lexer, const Bracket *hole) {
    lexer->cursor->at++;
    lexer->brackets.count--;
    lexer->tokens.count = hole->token + 1;
    lexer->is_first = false;
    read_string(lexer, hole->quote);
}

/* Whether a bracket after `token` holds the header of an `if` or a loop. */
static bool starts_header(const Token *token) {
    if (token->kind != TOKEN_KEYWORD)
        return false;
    if (token_is(token, "await"))
        return token_is(token - 1, "for");
    return token_is(token, "if for while foreach with");
}

static void read_sign(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    const char *start = cursor->at;
    const Bracket open = innermost(lexer);
    if (ends_hole(&open, *start)) {
        leave_hole(lexer, &open);
        return;
    }

    const bool is_header = !lexer->is_python && starts_header(last_token(lexer));
    const bool closes = open.bracket && *start == strchr("()[]{}", open.bracket)[1];
    cursor->at += sign_length(start);

    /* A bracket is closed before its token is added, and opened after, so that neither token of a
     * pair counts as inside it. */
    if (closes)
        lexer->brackets.count--;
    emit(lexer, TOKEN_SIGN, start);
    last_token(lexer)->ends_header = closes && open.is_header;
    if (byte_among(*start, "([{"))
        VEC_PUSH(lexer->pool, &lexer->brackets,
                 (Bracket){.bracket = *start, .is_header = is_header});
}

static bool skip_space(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    if (*cursor->at == '\\') {
        skip_character(cursor, byte_among(cursor->at[1], "\r\n"));
        return true;
    }
    if (!byte_among(*cursor->at, " \t\f\v\r\n"))
        return skip_comment(lexer);

    /* In Python, a logical line goes on while a bracket is open. */
    const bool is_continued = lexer->is_python && lexer->brackets.count > 0;
    if (!in_line(cursor) && !is_continued)
        lexer->is_first = true;
    cursor->at++;
    return true;
}

/* A slash starts a regular expression where an operand is due. Elsewhere it divides. */
static bool at_regex(const Lexer *lexer) {
    const Token *before = last_token(lexer);
    if (*lexer->cursor->at != '/' || !has_trait(lexer, HAS_REGEXES) || token_ends_operand(before))
        return false;
    /* In TypeScript's "a! / b", the "!" belongs to the operand before it. */
    const bool is_postfix =
        token_is(before, "!") && token_ends_operand(before - 1) && !before->is_first;
    return !is_postfix;
}

/* A "<" starts JSX where an operand is due. */
static bool at_markup(const Lexer *lexer) {
    const Token *before = last_token(lexer);
    if (*lexer->cursor->at != '<' || !has_trait(lexer, HAS_MARKUP))
        return false;
    return !token_ends_operand(before) && !token_is(before, "}");
}

static void read_token(Lexer *lexer) {
    SourceCursor *cursor = lexer->cursor;
    const char byte = *cursor->at;
    if (byte == '#' && lexer->is_first && has_trait(lexer, HAS_DIRECTIVES)) {
        skip_directive(lexer);
        return;
    }
    /* Strings come before names, because a string's prefix looks like a name. */
    if (!at_lifetime(lexer) && take_string(lexer, string_prefix(lexer)))
        return;

    if (byte >= '0' && byte <= '9')
        read_number(lexer);
    else if (byte_in_name(byte) || byte == '$' || byte == '\'')
        read_name(lexer);
    else if (at_regex(lexer))
        read_regex(lexer);
    else if (at_markup(lexer))
        cursor->at = cursor->end; /* we cannot tell JSX's text from code, so we read no further */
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

    /* If a hole never closes, its string reaches to the end of the file. That string and the tokens
     * after it are dropped. */
    EACH (open, lexer.brackets)
        if (open->quote.hole && open->token < lexer.tokens.count)
            lexer.tokens.count = open->token;
    lexer.is_first = true;
    emit(&lexer, TOKEN_EDGE, cursor->at);
    return lexer.tokens;
}
