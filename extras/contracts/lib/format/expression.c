/* Parsing, by descent. From the loosest: or, and, not, a comparison, an operand. */
#include "extras/contracts/lib/format/expression.h"

#include "base/common_types.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Pool *pool;
    Error *error;
    const char *at;
    bool is_before_run;
    size_t depth;
    Strings checks;
} Parser;

/* Each production of the grammar gives NULL when it fails. */
typedef const Term *Production(Parser *parser);

static Production parse_or, parse_not, parse_operand;

static const Term *expected(const Parser *parser, const char *what) {
    if (*parser->at)
        error_set(parser->error, "expected %s at `%s`", what, value_clip(parser->pool, parser->at));
    else
        error_set(parser->error, "expected %s at the end", what);
    return NULL;
}

static bool is_word_byte(char byte) {
    if (isalnum((unsigned char)byte) || (unsigned char)byte >= 0x80)
        return true;
    return byte != '\0' && strchr("_-+.$@", byte);
}

static size_t word_length(const char *at) {
    size_t length = 0;
    while (is_word_byte(at[length]))
        length++;
    return length;
}

static void advance(Parser *parser, size_t length) {
    parser->at += length + strspn(parser->at + length, " \t\r\n");
}

static bool take(Parser *parser, const char *token) {
    if (!starts_with(parser->at, token))
        return false;
    /* A keyword must be a whole word: "in" is not the start of "input". */
    if (isalpha((unsigned char)*token) && word_length(parser->at) != strlen(token))
        return false;
    advance(parser, strlen(token));
    return true;
}

static Term *term_new(const Parser *parser, TermKind kind) {
    Term *term = POOL_NEW(parser->pool, Term);
    term->kind = kind;
    return term;
}

/* A new term with one operand. This and `extend` pass on the NULL of a failure. */
static Term *apply(const Parser *parser, TermKind kind, const Term *operand) {
    if (!operand)
        return NULL;
    Term *term = term_new(parser, kind);
    VEC_PUSH(parser->pool, &term->operands, operand);
    return term;
}

static Term *extend(const Parser *parser, Term *term, const Term *operand) {
    if (!term || !operand)
        return NULL;
    VEC_PUSH(parser->pool, &term->operands, operand);
    return term;
}

static const Term *literal(const Parser *parser, json_t *value) {
    Term *term = term_new(parser, TERM_LITERAL);
    term->literal = json_own(parser->pool, value);
    return term;
}

static const Term *nested(Parser *parser, Production *production) {
    if (parser->depth == EXPRESSION_DEEPEST) {
        error_set(parser->error, "nested past the limit of %d levels", EXPRESSION_DEEPEST);
        return NULL;
    }
    parser->depth++;
    const Term *term = production(parser);
    parser->depth--;
    return term;
}

static const Term *parse_text(Parser *parser) {
    const char *start = parser->at + 1;
    const char *end = strchr(start, *parser->at);
    if (!end)
        return expected(parser, "a quote that closes the one");
    advance(parser, (size_t)(end + 1 - parser->at));
    return literal(parser, json_build("s%", start, (size_t)(end - start)));
}

static const Term *parse_list(Parser *parser) {
    const Term *list = literal(parser, json_build("[]"));
    while (!take(parser, "]")) {
        const Parser before = *parser;
        const Term *item = nested(parser, parse_operand);
        if (!item)
            return NULL;
        if (item->kind != TERM_LITERAL)
            return expected(&before, "a constant");
        json_push(list->literal, json_incref(item->literal));
        if (!take(parser, ",") && *parser->at != ']')
            return expected(parser, "a comma or ]");
    }
    return list;
}

static const Term *parse_group(Parser *parser) {
    const Term *term = nested(parser, parse_or);
    if (!term)
        return NULL;
    if (!take(parser, ")"))
        return expected(parser, ")");
    return term;
}

/* An ID may hold dots, so it is all that stands before the last one. */
static bool name_check(Parser *parser, const char *rest, Term *term) {
    const char *dot = strrchr(rest, '.');
    if (!dot || dot == rest)
        return false;
    const char *id = pool_copy(parser->pool, rest + 1, (size_t)(dot - rest - 1));
    const bool is_known_member = same(dot, ".exit_code") || same(dot, ".status");
    if (!is_identifier(id) || !is_known_member)
        return false;

    VEC_PUSH(parser->pool, &term->path, id);
    VEC_PUSH(parser->pool, &term->path, dot + 1);
    if (!strings_has(&parser->checks, id))
        VEC_PUSH(parser->pool, &parser->checks, id);
    return true;
}

static const Term *parse_member(Parser *parser, const char *word) {
    static const char *const ROOTS[ROOT_COUNT] = {"input", "output", "checks"};
    const char *rest = word + strcspn(word, ".");
    const char *name = pool_copy(parser->pool, word, (size_t)(rest - word));
    const Root end = parser->is_before_run ? ROOT_OUTPUT : ROOT_COUNT;
    Term *term = term_new(parser, TERM_MEMBER);
    while (term->root < end && !same(ROOTS[term->root], name))
        term->root++;
    if (term->root == end) {
        error_set(parser->error, "unknown name \"%s\"; %s, and text needs quotes",
                  value_clip(parser->pool, name),
                  parser->is_before_run ? "a precondition has only input"
                                        : "the names are input, output and checks");
        return NULL;
    }
    if (strstr(word, "..") || word[strlen(word) - 1] == '.')
        return expected(parser, "a name after each dot");
    if (term->root != ROOT_CHECKS)
        term->path = strings_split(parser->pool, rest, '.');
    else if (!name_check(parser, rest, term))
        return expected(parser, "checks.ID.exit_code or checks.ID.status");
    advance(parser, strlen(word));
    return term;
}

static const Term *parse_word(Parser *parser) {
    const char *word = pool_copy(parser->pool, parser->at, word_length(parser->at));
    if (!*word)
        return expected(parser, "a value");
    json_t *number = value_parse_number(word);
    if (!number)
        return parse_member(parser, word);
    advance(parser, strlen(word));
    return literal(parser, number);
}

static const Term *parse_length(Parser *parser) {
    if (!take(parser, "("))
        return expected(parser, "(");
    return apply(parser, TERM_LENGTH, parse_group(parser));
}

static bool take_none(Parser *parser) {
    return take(parser, "None") || take(parser, "null");
}

static const Term *parse_operand(Parser *parser) {
    if (*parser->at == '"' || *parser->at == '\'')
        return parse_text(parser);
    if (take(parser, "["))
        return parse_list(parser);
    if (take(parser, "("))
        return parse_group(parser);
    if (take(parser, "len"))
        return parse_length(parser);
    if (take_none(parser))
        return literal(parser, json_null());
    if (take(parser, "True") || take(parser, "true"))
        return literal(parser, json_true());
    if (take(parser, "False") || take(parser, "false"))
        return literal(parser, json_false());
    return parse_word(parser);
}

static const Term *negate_if(const Parser *parser, bool is_negated, const Term *term) {
    return is_negated ? apply(parser, TERM_NOT, term) : term;
}

static const Term *parse_is(Parser *parser, const Term *left) {
    if (left->kind != TERM_MEMBER)
        return expected(parser, "a name before the \"is\"");
    const bool is_negated = take(parser, "not");
    if (!take_none(parser))
        return expected(parser, "None");
    return negate_if(parser, is_negated, apply(parser, TERM_IS_NONE, left));
}

static const Term *parse_comparison(Parser *parser) {
    static const struct {
        const char *token;
        TermKind kind;
        bool is_negated;
    } OPERATORS[] = {{"==", TERM_EQUAL, false},   {"!=", TERM_EQUAL, true},
                     {"<=", TERM_AT_MOST, false}, {">=", TERM_AT_LEAST, false},
                     {"<", TERM_LESS, false},     {">", TERM_MORE, false},
                     {"in", TERM_IN, false},      {"not", TERM_IN, true}};
    const Term *left = parse_operand(parser);
    if (!left)
        return NULL;
    if (take(parser, "is"))
        return parse_is(parser, left);
    for (size_t i = 0; i < LENGTH(OPERATORS); i++) {
        if (!take(parser, OPERATORS[i].token))
            continue;
        if (same(OPERATORS[i].token, "not") && !take(parser, "in"))
            return expected(parser, "in");
        Term *term = apply(parser, OPERATORS[i].kind, left);
        return negate_if(parser, OPERATORS[i].is_negated,
                         extend(parser, term, parse_operand(parser)));
    }
    return left;
}

static const Term *parse_not(Parser *parser) {
    if (take(parser, "not"))
        return apply(parser, TERM_NOT, nested(parser, parse_not));
    return parse_comparison(parser);
}

static const Term *parse_chain(Parser *parser, const char *token, TermKind kind, Production *link) {
    const Term *first = link(parser);
    if (!first || !take(parser, token))
        return first;
    Term *chain = apply(parser, kind, first);
    do
        chain = extend(parser, chain, link(parser));
    while (chain && take(parser, token));
    return chain;
}

static const Term *parse_and(Parser *parser) {
    return parse_chain(parser, "and", TERM_AND, parse_not);
}

static const Term *parse_or(Parser *parser) {
    return parse_chain(parser, "or", TERM_OR, parse_and);
}

bool expression_parse(Pool *pool, const char *text, bool is_before_run, Expression *expression,
                      Error *error) {
    Parser parser = {.pool = pool, .error = error, .at = text, .is_before_run = is_before_run};
    if (strlen(text) > EXPRESSION_LONGEST)
        return FAIL(error, "past the limit of %d bytes", EXPRESSION_LONGEST);
    advance(&parser, 0);
    const Term *term = parse_or(&parser);
    if (term && *parser.at)
        term = expected(&parser, "\"and\", \"or\" or the end");
    if (!term)
        return false;
    *expression = (Expression){.term = term, .checks = parser.checks};
    return true;
}
