/* A tokenizer for C-like languages and Python. Comments and preprocessor directives give no tokens.
 * A string is one token, which includes the code in its holes (such as "${...}"). Call language_of,
 * then cursor_start, then tokens_read. */
#pragma once

#include "examiner/tokens/cursor.h"

typedef enum {
    TOKEN_EDGE, /* an empty token at each end of the list */
    TOKEN_NAME,
    TOKEN_KEYWORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SIGN,
} TokenKind;

typedef struct {
    const char *at;
    size_t length;
    TokenKind kind;
    char inside;      /* the innermost open bracket, or 0 */
    bool is_first;    /* on its line; in Python, on its logical line */
    bool ends_header; /* the ")" of an `if` or a loop */
} Token;

typedef VEC(Token) Tokens;

/* The first and the last are edges, so that each of the others has two neighbours. */
Tokens tokens_read(Pool *pool, SourceCursor *cursor);
/* Whether the token's text is one of the words of `list`, which spaces separate. */
bool token_is(const Token *token, const char *list);
/* Whether an expression can end with the token, so that a sign after it is a binary operator. */
bool token_ends_operand(const Token *token);
