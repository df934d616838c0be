/* The expressions of pre- and postconditions: parsed here, and evaluated in program/evaluate.c. */
#pragma once

#include "extras/contracts/lib/format/value.h"

enum { EXPRESSION_LONGEST = 4096, EXPRESSION_DEEPEST = 32 };

typedef enum { ROOT_INPUT, ROOT_OUTPUT, ROOT_CHECKS, ROOT_COUNT } Root;

typedef enum {
    TERM_LITERAL,
    TERM_MEMBER,
    TERM_LENGTH,
    TERM_IS_NONE,
    TERM_NOT,
    TERM_AND,
    TERM_OR,
    TERM_IN,
    TERM_EQUAL,
    TERM_LESS,
    TERM_AT_MOST,
    TERM_MORE,
    TERM_AT_LEAST,
} TermKind;

typedef struct Term Term;
struct Term {
    TermKind kind;
    json_t *literal;
    Root root;    /* of a member */
    Strings path; /* from there; for a check, its ID and one name */
    VEC(const Term *) operands;
};

typedef struct {
    const Term *term;
    Strings checks; /* the IDs that it names */
} Expression;

/* Before the run there is only `input`. */
MUST_CHECK bool expression_parse(Pool *pool, const char *text, bool is_before_run,
                                 Expression *expression, Error *error);
