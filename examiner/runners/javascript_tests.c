#include "examiner/runners/javascript_tests.h"

#include "examiner/runners/source_tokens.h"

#include <ctype.h>
#include <string.h>

#define SKIPPERS "skip todo skipIf runIf"

/* One call, such as `test.skipIf(slow).each(rows)("title", body)`. */
typedef struct {
    const Token *open; /* of the arguments that have the title */
    bool may_skip;
    bool has_rows;
} TestCall;

static const char *unquote(Pool *pool, const Token *string) {
    return pool_copy(pool, string->at + 1, string->length > 1 ? string->length - 2 : 0);
}

/* What follows the braces of a "${...}" or "\u{...}". Templates nest, so the braces are counted. */
static const char *skip_hole(const char *at) {
    for (size_t depth = 0; *at; at++) {
        if (*at == '{') {
            depth++;
        } else if (*at == '}') {
            depth--;
            if (depth == 0)
                return at + 1;
        }
    }
    return at;
}

/* NULL unless `at` starts something that a row's values replace: "%s", "$name.part". */
static const char *skip_placeholder(const char *at) {
    if (*at == '%' && at[1])
        return at + 2;
    if (*at != '$')
        return NULL;
    at++;
    while (byte_in_name(*at) || byte_among(*at, ".#"))
        at++;
    return at;
}

/* NULL unless `at` starts an escape that stands for another character, as "\n" and "\u{e9}" do. */
static const char *skip_coded_escape(const char *at) {
    if (*at != '\\' || !isalnum((unsigned char)at[1]))
        return NULL;
    if (starts_with(at, "\\u{"))
        return skip_hole(at);
    size_t length = 2;
    if (at[1] == 'u')
        length = 6;
    else if (at[1] == 'x')
        length = 4;
    return at + strnlen(at, length);
}

/* A pattern of fnmatch for the title, with "*" for each part that only a run can tell. */
static const char *title_pattern(Pool *pool, const Token *title, bool has_rows) {
    Buf pattern = buf_new(pool);
    for (const char *at = unquote(pool, title); *at;) {
        const char *after = skip_coded_escape(at);
        if (*title->at == '`' && starts_with(at, "${"))
            after = skip_hole(at);
        else if (!after && has_rows)
            after = skip_placeholder(at);
        if (after) {
            buf_puts(&pattern, "*");
            at = after;
            continue;
        }

        if (*at == '\\' && at[1])
            at++;
        if (byte_among(*at, "*?[\\"))
            buf_puts(&pattern, "\\");
        buf_add(&pattern, at, 1);
        at++;
    }
    return pattern.data;
}

/* Reads the modifiers after `name`, such as ".skip" or ".each(rows)". False if this is no call of a
 * test. */
static bool read_call(const Token *name, TestCall *call) {
    const Token *at = name + 1;
    *call = (TestCall){.may_skip = *name->at == 'x'};
    while (token_is(at, ".") && at[1].kind != TOKEN_EDGE) {
        const Token *modifier = at + 1;
        if (!token_is(modifier, SKIPPERS " each for only concurrent sequential fails failing"))
            return false;
        call->may_skip |= token_is(modifier, SKIPPERS);
        call->has_rows |= token_is(modifier, "each for");
        at += 2;
        if (!token_is(modifier, "each for skipIf runIf"))
            continue;
        /* TypeScript may give the rows' type first. */
        while (at->kind != TOKEN_EDGE && at->kind != TOKEN_STRING && !token_is(at, "("))
            at = source_next(at);
        at = source_next(at);
    }
    call->open = at;
    return token_is(at, "(");
}

/* tap's tests are methods of `t` or `tap`. Any other method named `test` is something else. */
static bool is_callee(const Token *token, const char *names) {
    if (token->kind != TOKEN_NAME || !token_is(token, names) || token_is(token - 1, "function ?."))
        return false;
    return !token_is(token - 1, ".") || token_is(token - 2, "t tap");
}

/* The last token that an `if` or an `else` governs. */
static const Token *branch_end(const Token *keyword) {
    const Token *at = token_is(keyword, "if") ? source_next(keyword + 1) : keyword + 1;
    while (at->kind != TOKEN_EDGE && !token_is(at, "{ ( ;"))
        at++;
    return source_group_end(at);
}

static bool group_may_skip(const TestCall *call) {
    const Token *title = call->open + 1;
    const bool has_options =
        title->kind != TOKEN_EDGE && token_is(title + 1, ",") && token_is(title + 2, "{");
    return call->may_skip ||
           (has_options && source_has(title + 2, source_group_end(title + 2), SKIPPERS));
}

static void add_test(Pool *pool, const TestCall *call, bool may_skip, ListedTests *tests) {
    const Token *title = call->open + 1;
    /* A regular expression is a string token too. */
    const bool is_string = title->kind == TOKEN_STRING && *title->at != '/';
    if (is_string && token_is(title + 1, ", )")) {
        const ListedTest test = {.name = unquote(pool, title),
                                 .reported = title_pattern(pool, title, call->has_rows),
                                 .may_skip = may_skip};
        VEC_PUSH(pool, tests, test);
    } else if (may_skip) {
        /* The title is computed, so any skipped case may be this test. */
        const ListedTest test = {
            .name = source_text(pool, title), .reported = "*", .may_skip = true};
        VEC_PUSH(pool, tests, test);
    }
}

ListedTests javascript_list_tests(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    const Tokens tokens = source_tokens(local, "ts", text);
    const Token *optional_until = tokens.items; /* tests before this token may be skipped */
    ListedTests tests = {0};
    for (const Token *at = tokens.items + 1; at->kind != TOKEN_EDGE;) {
        const Token *optional_end = at;
        const Token *next = at + 1;
        TestCall call;
        if (token_is(at, "if else")) {
            optional_end = branch_end(at);
        } else if (is_callee(at, "describe suite xdescribe") && read_call(at, &call)) {
            if (group_may_skip(&call))
                optional_end = source_group_end(call.open);
        } else if (is_callee(at, "test it xtest xit") && read_call(at, &call)) {
            next = source_next(call.open);
            const bool skips_itself = call.may_skip || source_has(call.open, next, "skip todo");
            add_test(pool, &call, skips_itself || at < optional_until, &tests);
        }
        if (optional_end > optional_until)
            optional_until = optional_end;
        at = next;
    }
    return tests;
}

Strings javascript_list_imports(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    const Tokens tokens = source_tokens(local, "ts", text);
    Strings paths = {0};
    EACH (token, tokens) {
        if (token->kind != TOKEN_STRING || token->at[1] != '.')
            continue;
        const Token *before = token_is(token - 1, "(") ? token - 2 : token - 1;
        if (token_is(before, "from import require"))
            VEC_PUSH(pool, &paths, unquote(pool, token));
    }
    return paths;
}
