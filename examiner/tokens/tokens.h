/* The tokens of C-like languages and Python. Comments and directives give none, and a string is one
 * token with all the code in its holes. */
#pragma once

#include "examiner/tokens/cursor.h"

typedef enum {
    TOKEN_EDGE,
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
bool token_is(const Token *token, const char *list);
bool token_ends_operand(const Token *token);
