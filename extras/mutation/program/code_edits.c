/* Finds the faults that can be made in C-like languages and Python. A token's neighbours tell what
 * it is. A token whose meaning is in doubt is left alone. */
#include "examiner/tokens/tokens.h"
#include "extras/mutation/program/finder.h"

#include <ctype.h>
#include <string.h>

#define ASSIGNMENTS "= += -= *= /= %= //= **= &= |= ^= <<= >>= >>>= &&= ||= ?\?="

enum { NAME_CLASSES = 1024 };

typedef struct {
    Finder *finder;
    unsigned traits;
    bool is_python;
    /* Python does not compile a `nonlocal` whose name is never assigned. */
    bool is_nonlocal[NAME_CLASSES];
} Source;

static size_t name_class(const Token *token) {
    size_t hash = 0;
    for (size_t i = 0; i < token->length; i++)
        hash = (hash * 31 + (unsigned char)token->at[i]) % NAME_CLASSES;
    return hash;
}

static bool touches_next(const Token *token) {
    return token->at + token->length == token[1].at;
}

/* By the custom of most languages, `Name` is a type and `NAME` is not. */
static bool looks_like_type(const Token *token) {
    if (token->kind != TOKEN_NAME)
        return false;
    if (isupper((unsigned char)token->at[0]) && islower((unsigned char)token->at[1]))
        return true;
    if (token->length > 2 && starts_with(token->at + token->length - 2, "_t"))
        return true;
    return token_is(token, "void char short int long unsigned float double bool const auto FILE");
}

/* Whether a "*" or "&&" that follows an operand is part of a pointer or a reference. */
static bool is_pointer(const Source *source, const Token *token) {
    if (touches_next(token - 1) != touches_next(token) || token_is(token + 1, ") , > const"))
        return true;
    if (*token->at != '*')
        return false;
    if (token_is(token - 1, ")")) /* a cast */
        return token_is(token - 2, "*") || (touches_next(token) && looks_like_type(token - 2));
    if (token_is(token - 1, "]")) /* Go's []*T */
        return touches_next(token) && source->traits & HAS_BARE_LINES;
    return token_is(token - 1, "++ --") ||
           (looks_like_type(token - 1) && !token_is(token - 2, ". ->"));
}

static bool is_part_of_type(const Source *source, const Token *token) {
    if (source->traits & HAS_GENERICS && token_is(token, "< >"))
        return touches_next(token - 1) || touches_next(token) || token->is_first;
    if (source->traits & HAS_POINTERS && token_is(token, "* &&"))
        return is_pointer(source, token);
    return source->traits & HAS_LIFETIMES && token_is(token, "+") &&
           (byte_among(*token[1].at, "'?") || looks_like_type(token + 1));
}

static bool is_binary(const Source *source, const Token *token) {
    if (source->is_python &&
        (token->is_first || (token[-1].is_first && token_is(token - 1, "match"))))
        return false;
    if (token_is(token, "== != === !== and or"))
        return !token_is(token - 1, "operator");
    if (token_is(token, "is"))
        return source->is_python && !token_is(token + 1, "not");
    /* Arithmetic on a string fails at once, which says nothing about the checks. */
    if (byte_among(*token->at, "+-*/%") &&
        (token[-1].kind == TOKEN_STRING || token[1].kind == TOKEN_STRING))
        return false;
    return token_ends_operand(token - 1) && !is_part_of_type(source, token);
}

static bool is_negation(const Source *source, const Token *token) {
    if (source->is_python)
        return token_is(token, "not") && !token_is(token + 1, "not");
    if (!token_is(token, "!"))
        return false;
    /* "!function" and its like need their sign. */
    if (token_is(token + 1, "function class async let"))
        return false;
    /* Right after an operand, it ends a macro's name or claims that a value is not null. */
    if (touches_next(token - 1) && !token_is(token - 1, "( [ , = && || ? :"))
        return false;
    return token[1].kind == TOKEN_NAME || token[1].kind == TOKEN_KEYWORD ||
           token_is(token + 1, "( *");
}

static bool may_be_operator(const Source *source, const Token *token) {
    return token->kind == TOKEN_SIGN || (source->is_python && token->kind == TOKEN_KEYWORD);
}

static void find_in_token(const Source *source, const Token *token) {
    Finder *finder = source->finder;
    if (token_is(token - 1, ". ?.") && token->kind != TOKEN_KEYWORD)
        return;
    if (token->kind == TOKEN_NUMBER)
        finder_add_number(finder, token->at, token->length);
    else if (token_is(token, source->is_python ? "True False" : "true false"))
        finder_add_swaps(finder, SWAP_LITERAL, token->at, token->length);
    else if (is_negation(source, token))
        finder_add(finder, EDIT_BOOLEAN, token->at,
                   token->length + strspn(token->at + token->length, " \t"), "");
    else if (may_be_operator(source, token) && is_binary(source, token))
        finder_add_swaps(finder, SWAP_BINARY, token->at, token->length);
}

static bool binds_nonlocal(const Source *source, const Token *token) {
    if (!source->is_python || token->kind != TOKEN_NAME || !source->is_nonlocal[name_class(token)])
        return false;
    /* Between parentheses, "=" gives a keyword argument and binds nothing. */
    if (token->inside == '(')
        return token_is(token + 1, ":=");
    return token_is(token + 1, "= := , ]");
}

/* How far the reading of a chain such as a.b(c)[d] has got. */
typedef struct {
    bool wants_name; /* at its start, or after a "." or the like */
    bool assigns;    /* it has ended, in an assignment */
} Chain;

/* Takes a token that stands outside all brackets. False if no chain goes on so. */
static bool chain_take(const Source *source, Chain *chain, const Token *token) {
    if (chain->wants_name) {
        chain->wants_name = false;
        return token->kind == TOKEN_NAME;
    }
    chain->wants_name = token_is(token, source->is_python ? ". ," : ". -> :: ?.");
    chain->assigns = token_is(token, ASSIGNMENTS " ++ --");
    return chain->wants_name || chain->assigns || *token->at == '!';
}

/* Whether the tokens before `end` are one call or assignment. What it calls or assigns to is a
 * chain; two names in a row make a declaration. */
static bool is_call_or_assignment(const Source *source, const Token *token, const Token *end) {
    size_t depth = 0;
    Chain chain = {.wants_name = true};
    if (token_is(token, "await * ++ --"))
        token++;
    for (; token < end; token++) {
        if (binds_nonlocal(source, token))
            return false;
        if (depth == 0 && token_is(token, ";"))
            return false;
        const bool is_in_chain = depth == 0 && !chain.assigns;
        if (token_is(token, "( [ {")) {
            if (is_in_chain && (chain.wants_name || *token->at == '{'))
                return false;
            depth++;
        } else if (token_is(token, ") ] }")) {
            if (depth == 0)
                return false;
            depth--;
        } else if (is_in_chain && !chain_take(source, &chain, token)) {
            return false;
        }
    }
    return depth == 0 && (chain.assigns || token_is(end - 1, ")"));
}

static bool may_hold_statement(const Source *source, const Token *first) {
    if (first->inside)
        return first->inside == '{';
    return source->traits & HAS_TOP_STATEMENTS;
}

/* In a language that needs no ";": whether a statement ends before `next`, which starts a line. */
static bool ends_without_semicolon(const Token *next) {
    if (!token_ends_operand(next - 1) && !token_is(next - 1, "}"))
        return false;
    if (next->kind == TOKEN_STRING || token_is(next, "in instanceof as satisfies"))
        return false;
    return next->kind != TOKEN_SIGN || token_is(next, "}");
}

static bool starts_statement(const Token *first, bool has_bare_lines) {
    if (first[-1].kind == TOKEN_EDGE || token_is(first - 1, "; { }"))
        return true;
    return has_bare_lines && first->kind != TOKEN_SIGN && token_ends_operand(first - 1);
}

/* What takes the place of a line in a C-like language; NULL if it is not a whole statement. */
static const char *statement_replacement(const Source *source, const Token *first,
                                         const Token *end) {
    const bool has_bare_lines = source->traits & HAS_BARE_LINES;
    const bool has_semicolon = token_is(end - 1, ";");
    if (!may_hold_statement(source, first))
        return NULL;
    const bool is_ended = has_semicolon || (has_bare_lines && ends_without_semicolon(end));
    if (!is_ended)
        return NULL;

    /* The body of an `if` or a loop cannot just vanish. */
    if (first[-1].ends_header || token_is(first - 1, "else do"))
        return "{}";
    if (!starts_statement(first, has_bare_lines))
        return NULL;
    return has_semicolon ? ";" : "";
}

static void find_statement(const Source *source, const Token *first) {
    const Token *end = first + 1;
    while (!end->is_first)
        end++;
    const char *with = source->is_python ? "pass" : statement_replacement(source, first, end);
    if (with && is_call_or_assignment(source, first, end - token_is(end - 1, ";")))
        finder_add(source->finder, EDIT_STATEMENT, first->at,
                   (size_t)(end[-1].at - first->at) + end[-1].length, with);
}

void find_in_code(Finder *finder) {
    SCOPED_POOL(local);
    const Tokens tokens = tokens_read(local, &finder->cursor);
    const Language *language = finder->cursor.language;
    Source source = {.finder = finder,
                     .traits = language->traits,
                     .is_python = language->family == FAMILY_PYTHON};
    bool in_nonlocal = false;
    EACH (token, tokens) {
        in_nonlocal = token_is(token, "nonlocal") || (in_nonlocal && !token->is_first);
        if (in_nonlocal && token->kind == TOKEN_NAME)
            source.is_nonlocal[name_class(token)] = true;
    }
    EACH (token, tokens) {
        if (token->kind == TOKEN_EDGE)
            continue;
        if (token->is_first)
            find_statement(&source, token);
        find_in_token(&source, token);
    }
}
