#include "examiner/runners/go_source.h"

#include "examiner/test_report/tally.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *start;
    const char *at;
    size_t depth; /* of brackets of any kind */
    char last;    /* the sign before this place, or 'a' after a word or a string */
    bool is_line_start;
} Scanner;

/* What the words so far make of the next name. */
typedef struct {
    bool in_list;    /* of names after var, const or type */
    bool in_group;   /* in the brackets after one of those */
    bool after_func; /* and before the function's name */
    bool has_receiver;
} Expectation;

static bool is_letter(char sign) {
    return isalnum((unsigned char)sign) || sign == '_' || sign & 0x80;
}

static const char *after_string(const char *at) {
    const char quote = *at;
    const bool is_raw = quote == '`';
    at++;
    while (*at && *at != quote) {
        const bool is_escape = *at == '\\' && !is_raw && at[1];
        at += is_escape ? 2 : 1;
    }
    return *at ? at + 1 : at;
}

/* Moves to `next`, past something that is neither blank nor a comment. */
static void advance(Scanner *scanner, const char *next, char last) {
    scanner->at = next;
    scanner->last = last;
    scanner->is_line_start = false;
}

static void skip_non_word(Scanner *scanner) {
    const char *at = scanner->at;
    if (starts_with(at, "//")) {
        scanner->at = strchrnul(at, '\n');
    } else if (starts_with(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        scanner->at = end ? end + 2 : at + strlen(at);
    } else if (isspace((unsigned char)*at) || *at == ';') {
        /* A line that ends in an operator or a comma goes on in the next. */
        if (*at == ';' || (*at == '\n' && strchr("a()]}", scanner->last)))
            scanner->is_line_start = true;
        scanner->at++;
    } else if (strchr("\"'`", *at)) {
        advance(scanner, after_string(at), 'a');
    } else if (starts_with(at, "...")) {
        /* Not recorded as a dot, or the next name would be taken for a member. */
        advance(scanner, at + 3, '*');
    } else {
        if (strchr("([{", *at))
            scanner->depth++;
        else if (scanner->depth > 0 && strchr(")]}", *at))
            scanner->depth--;
        advance(scanner, at + 1, *at);
    }
}

/* The next word, or NULL at the end. Until leave_word is called, the scanner's `last` and
 * `is_line_start` describe what came before the word. */
static const char *next_word(Pool *pool, Scanner *scanner) {
    while (*scanner->at && !is_letter(*scanner->at))
        skip_non_word(scanner);
    const char *start = scanner->at;
    while (is_letter(*scanner->at))
        scanner->at++;
    if (scanner->at == start)
        return NULL;
    return pool_copy(pool, start, (size_t)(scanner->at - start));
}

static void leave_word(Scanner *scanner) {
    advance(scanner, scanner->at, 'a');
}

static Scanner scanner_of(const Buf *text) {
    const size_t mark = starts_with(text->data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return (Scanner){.start = text->data, .at = text->data + mark, .last = 'a'};
}

static const char *read_package(Pool *pool, Scanner *scanner) {
    const char *keyword = next_word(pool, scanner);
    const char *name = NULL;
    if (keyword && same(keyword, "package"))
        name = next_word(pool, scanner);
    leave_word(scanner);
    return name ? name : "";
}

const char *go_source_package(Pool *pool, const Buf *text) {
    Scanner scanner = scanner_of(text);
    return read_package(pool, &scanner);
}

static Expectation after_keyword(const Scanner *scanner, const char *word) {
    const bool has_bracket = scanner->at[strspn(scanner->at, " \t")] == '(';
    if (same(word, "func"))
        return (Expectation){.after_func = true, .has_receiver = has_bracket};
    if (same(word, "var") || same(word, "const") || same(word, "type"))
        return (Expectation){.in_list = true, .in_group = has_bracket};
    return (Expectation){0};
}

static GoRole role_of(const Scanner *scanner, Expectation *expected) {
    const char *rest = scanner->at + strspn(scanner->at, " \t");
    if (expected->after_func) {
        expected->after_func = scanner->depth > 0;
        return expected->has_receiver ? GO_METHOD : GO_FUNCTION;
    }
    const bool starts_item = expected->in_group && scanner->depth == 1 && scanner->is_line_start;
    if (expected->in_list || starts_item) {
        expected->in_list = *rest == ',';
        return GO_DECLARED;
    }
    const bool is_key = rest[0] == ':' && rest[1] != '=' && strchr("{,", scanner->last);
    if (scanner->last == '.' || is_key)
        return GO_MEMBER;
    return GO_USED;
}

GoSource go_source_read(Pool *pool, const Buf *text) {
    Scanner scanner = scanner_of(text);
    GoSource source = {.package = read_package(pool, &scanner)};
    Expectation expected = {0};
    for (;;) {
        const char *word = next_word(pool, &scanner);
        if (!word)
            return source;

        const bool starts_declaration = scanner.depth == 0 && scanner.is_line_start;
        if (starts_declaration) {
            expected = after_keyword(&scanner, word);
        } else {
            const GoName name = {.text = word,
                                 .end = (size_t)(scanner.at - scanner.start),
                                 .role = role_of(&scanner, &expected)};
            VEC_PUSH(pool, &source.names, name);
        }
        leave_word(&scanner);
    }
}

Buf go_source_rename(Pool *pool, const Buf *text, const Map *names, const char *suffix) {
    SCOPED_POOL(local);
    const GoSource source = go_source_read(local, text);
    Buf renamed = buf_new(pool);
    size_t done = 0;
    EACH (name, source.names) {
        const bool is_method_name = name->role == GO_METHOD && text->data[name->end] == '(';
        if (name->role == GO_MEMBER || is_method_name || !map_get(names, name->text))
            continue;
        buf_add(&renamed, text->data + done, name->end - done);
        buf_puts(&renamed, suffix);
        done = name->end;
    }
    buf_add(&renamed, text->data + done, text->size - done);
    return renamed;
}
