/* Faults in C-like languages and Python. A token's neighbours tell what it is; in doubt it stays.
 */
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
} Code;

static size_t name_class(const Token *token) {
    size_t hash = 0;
    for (size_t i = 0; i < token->length; i++)
        hash = (hash * 31 + (unsigned char)token->at[i]) % NAME_CLASSES;
    return hash;
}

static bool touches_next(const Token *token) {
    return token->at + token->length == token[1].at;
}

/* `Name` but not `NAME`, by the custom of most languages. */
static bool looks_like_type(const Token *token) {
    return token->kind == TOKEN_NAME &&
           ((isupper((unsigned char)token->at[0]) && islower((unsigned char)token->at[1])) ||
            (token->length > 2 && starts_with(token->at + token->length - 2, "_t")) ||
            token_is(token, "void char short int long unsigned float double bool const auto FILE"));
}

/* Of a "*" or "&&" that follows an operand. */
static bool is_pointer(const Code *code, const Token *token) {
    if (touches_next(token - 1) != touches_next(token) || token_is(token + 1, ") , > const"))
        return true;
    if (*token->at != '*')
        return false;
    if (token_is(token - 1, ")")) /* a cast */
        return token_is(token - 2, "*") || (touches_next(token) && looks_like_type(token - 2));
    if (token_is(token - 1, "]")) /* Go's []*T */
        return touches_next(token) && code->traits & HAS_BARE_LINES;
    return token_is(token - 1, "++ --") ||
           (looks_like_type(token - 1) && !token_is(token - 2, ". ->"));
}

static bool is_part_of_type(const Code *code, const Token *token) {
    if (code->traits & HAS_GENERICS && token_is(token, "< >"))
        return touches_next(token - 1) || touches_next(token) || token->is_first;
    if (code->traits & HAS_POINTERS && token_is(token, "* &&"))
        return is_pointer(code, token);
    return code->traits & HAS_LIFETIMES && token_is(token, "+") &&
           (byte_among(*token[1].at, "'?") || looks_like_type(token + 1));
}

static bool is_binary(const Code *code, const Token *token) {
    if (code->is_python &&
        (token->is_first || (token[-1].is_first && token_is(token - 1, "match"))))
        return false;
    if (token_is(token, "== != === !== and or"))
        return !token_is(token - 1, "operator");
    if (token_is(token, "is"))
        return code->is_python && !token_is(token + 1, "not");
    /* Arithmetic on a string fails at once, which says nothing about the checks. */
    if (byte_among(*token->at, "+-*/%") &&
        (token[-1].kind == TOKEN_STRING || token[1].kind == TOKEN_STRING))
        return false;
    return token_ends_operand(token - 1) && !is_part_of_type(code, token);
}

static bool is_negation(const Code *code, const Token *token) {
    if (code->is_python)
        return token_is(token, "not") && !token_is(token + 1, "not");
    /* Not a macro's name or a claim that something is not null; and "!function" needs its sign. */
    return token_is(token, "!") && !token_is(token + 1, "function class async let") &&
           (!touches_next(token - 1) || token_is(token - 1, "( [ , = && || ? :")) &&
           (token[1].kind == TOKEN_NAME || token[1].kind == TOKEN_KEYWORD ||
            token_is(token + 1, "( *"));
}

static void find_in_token(const Code *code, const Token *token) {
    Finder *finder = code->finder;
    if (token_is(token - 1, ". ?.") && token->kind != TOKEN_KEYWORD)
        return;
    if (token->kind == TOKEN_NUMBER)
        fault_number(finder, token->at, token->length);
    else if (token_is(token, code->is_python ? "True False" : "true false"))
        fault_swap(finder, SWAP_LITERAL, token->at, token->length);
    else if (is_negation(code, token))
        fault_add(finder, EDIT_BOOLEAN, token->at,
                  token->length + strspn(token->at + token->length, " \t"), "");
    else if ((token->kind == TOKEN_SIGN || (code->is_python && token->kind == TOKEN_KEYWORD)) &&
             is_binary(code, token))
        fault_swap(finder, SWAP_BINARY, token->at, token->length);
}

static bool binds_nonlocal(const Code *code, const Token *token) {
    return code->is_python && token->kind == TOKEN_NAME && code->is_nonlocal[name_class(token)] &&
           token_is(token + 1, token->inside == '(' ? ":=" : "= := , ]");
}

/* Whether the tokens before `end` are one call or assignment. What it calls or assigns to is a
 * chain such as a.b(c)[d]; two names in a row make a declaration. */
static bool is_action(const Code *code, const Token *token, const Token *end) {
    size_t depth = 0;
    bool assigns = false;
    bool wants_name = true;
    for (token += token_is(token, "await * ++ --"); token < end; token++) {
        if (binds_nonlocal(code, token))
            return false;
        if (token_is(token, "( [ {")) {
            if (depth++ == 0 && !assigns && (wants_name || *token->at == '{'))
                return false;
        } else if (token_is(token, ") ] }")) {
            if (depth-- == 0)
                return false;
        } else if (depth == 0 && token_is(token, ";")) {
            return false;
        } else if (depth == 0 && !assigns) {
            const bool joins = token_is(token, code->is_python ? ". ," : ". -> :: ?.");
            assigns = !wants_name && token_is(token, ASSIGNMENTS " ++ --");
            if (wants_name ? token->kind != TOKEN_NAME : !joins && !assigns && *token->at != '!')
                return false;
            wants_name = joins;
        }
    }
    return depth == 0 && (assigns || token_is(end - 1, ")"));
}

/* What takes the place of a line in a C-like language; NULL if it is not a whole statement. */
static const char *filler(const Code *code, const Token *first, const Token *end) {
    const bool is_bare = code->traits & HAS_BARE_LINES;
    const bool is_closed = token_is(end - 1, ";");
    if (first->inside ? first->inside != '{' : !(code->traits & HAS_TOP_STATEMENTS))
        return NULL;
    if (!is_closed && (!is_bare || !(token_ends_operand(end - 1) || token_is(end - 1, "}")) ||
                       end->kind == TOKEN_STRING || token_is(end, "in instanceof as satisfies") ||
                       (end->kind == TOKEN_SIGN && !token_is(end, "}"))))
        return NULL;
    if (first[-1].ends_header || token_is(first - 1, "else do"))
        return "{}";
    if (first[-1].kind == TOKEN_EDGE || token_is(first - 1, "; { }") ||
        (is_bare && first->kind != TOKEN_SIGN && token_ends_operand(first - 1)))
        return is_closed ? ";" : "";
    return NULL;
}

static void find_statement(const Code *code, const Token *first) {
    const Token *end = first + 1;
    while (!end->is_first)
        end++;
    const char *with = code->is_python ? "pass" : filler(code, first, end);
    if (with && is_action(code, first, end - token_is(end - 1, ";")))
        fault_add(code->finder, EDIT_STATEMENT, first->at,
                  (size_t)(end[-1].at - first->at) + end[-1].length, with);
}

void find_in_code(Finder *finder) {
    SCOPED_POOL(local);
    const Tokens tokens = tokens_read(local, &finder->cursor);
    Code code = {finder,
                 finder->cursor.language->traits,
                 finder->cursor.language->family == FAMILY_PYTHON,
                 {0}};
    bool in_nonlocal = false;
    EACH (token, tokens) {
        in_nonlocal = token_is(token, "nonlocal") || (in_nonlocal && !token->is_first);
        if (in_nonlocal && token->kind == TOKEN_NAME)
            code.is_nonlocal[name_class(token)] = true;
    }
    EACH (token, tokens) {
        if (token->kind == TOKEN_EDGE)
            continue;
        if (token->is_first)
            find_statement(&code, token);
        find_in_token(&code, token);
    }
}
