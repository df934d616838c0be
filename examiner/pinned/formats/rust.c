#include "examiner/pinned/formats/rust.h"

#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/name_list.h"

#include <ctype.h>
#include <string.h>

/* Each item holds a copy of its module's path, so a long one would take much memory. */
enum { DEEPEST = 64, LONGEST_MODULE_PATH = 500 };

typedef struct {
    Pool *pool;
    const char *text;
    const char *token; /* the current one; at the end, the NUL */
    const char *end;
    const char *previous_end;
    bool is_broken;
    RustFile *file;
} Scanner;

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

/* Each after_ function returns the place after what it skips, or NULL if that is not closed. Rust's
 * block comments nest. */
static const char *after_comment(const char *at) {
    size_t depth = 0;
    do {
        if (*at == '\0')
            return NULL;
        if (starts_with(at, "/*")) {
            depth++;
            at += 2;
        } else if (starts_with(at, "*/")) {
            depth--;
            at += 2;
        } else {
            at++;
        }
    } while (depth > 0);
    return at;
}

static const char *after_blanks(const char *at) {
    while (at) {
        at += strspn(at, " \t\r\n\v\f");
        if (starts_with(at, "//"))
            at += strcspn(at, "\n");
        else if (starts_with(at, "/*"))
            at = after_comment(at);
        else
            break;
    }
    return at;
}

static const char *after_raw_string(const char *hashes) {
    const size_t count = strspn(hashes, "#");
    for (const char *at = strchr(hashes + count + 1, '"'); at; at = strchr(at + 1, '"'))
        if (strspn(at + 1, "#") >= count)
            return at + 1 + count;
    return NULL;
}

static const char *after_token(const char *at) {
    const char *raw = at + (*at == 'b' || *at == 'c');
    if (*raw == 'r' && raw[1 + strspn(raw + 1, "#")] == '"')
        return after_raw_string(raw + 1);
    if (*at == '"')
        return after_quoted_string(at);
    if (*at == '\'' && at[1]) {
        const char *second = at + 2;
        /* Skip the rest of a character in UTF-8. */
        while (((unsigned char)*second & 0xc0) == 0x80)
            second++;
        /* A quote that starts no character literal starts a lifetime. */
        if (at[1] == '\\' || *second == '\'')
            return after_quoted_string(at);
    }

    if (!is_word_byte(*at))
        return at + (*at != '\0');
    if (starts_with(at, "r#"))
        at += 2;
    while (is_word_byte(*at))
        at++;
    return at;
}

static void advance(Scanner *scanner) {
    scanner->previous_end = scanner->end;
    scanner->token = after_blanks(scanner->end);
    scanner->end = scanner->token ? after_token(scanner->token) : NULL;
    if (!scanner->end) {
        scanner->is_broken = true;
        scanner->end = scanner->text + strlen(scanner->text);
        scanner->token = scanner->end;
    }
}

static bool is_at(const Scanner *scanner, const char *word) {
    return (size_t)(scanner->end - scanner->token) == strlen(word) &&
           starts_with(scanner->token, word);
}

/* Moves past a whole bracketed group, or else past one token. Adds the tokens to `spelling`, unless
 * that is NULL. */
static void skip_group(Scanner *scanner, Buf *spelling) {
    size_t depth = 0;
    do {
        const char first = *scanner->token;
        if (first == '\0' || (depth == 0 && strchr(")]}", first))) {
            scanner->is_broken = true;
            return;
        }
        if (strchr("([{", first))
            depth++;
        else if (strchr(")]}", first))
            depth--;
        if (spelling)
            buf_add(spelling, scanner->token, (size_t)(scanner->end - scanner->token));
        advance(scanner);
    } while (depth > 0);
}

/* `attribute` is spelled without spaces. In the patterns, `?` stands for its square brackets. */
static bool marks_test(const char *attribute) {
    return name_among(attribute, "?test? ?*::test? ?*::test(*)? ?rstest* ?test_case(*)? "
                                 "?cfg(test)? ?cfg(all(test[,)]*? ?cfg(all(*,test))?");
}

/* Reads an item's attributes and modifiers, up to its name. Returns "mod", "fn", or NULL for
 * another kind of item. */
static const char *read_head(Scanner *scanner, RustItem *item) {
    while (is_at(scanner, "#") && !scanner->is_broken) {
        SCOPED_POOL(local);
        Buf attribute = buf_new(local);
        advance(scanner);
        const bool is_inner = is_at(scanner, "!");
        if (is_inner)
            advance(scanner);
        skip_group(scanner, &attribute);
        if (is_inner) {
            item->start = (size_t)(scanner->previous_end - scanner->text);
            if (!*item->parent && marks_test(attribute.data))
                scanner->file->is_all_tests = true;
        } else if (marks_test(attribute.data)) {
            item->is_test = true;
        }
    }

    while (is_at(scanner, "pub") || is_at(scanner, "(") || is_at(scanner, "async") ||
           is_at(scanner, "unsafe")) {
        skip_group(scanner, NULL);
    }

    if (!is_at(scanner, "mod") && !is_at(scanner, "fn"))
        return NULL;
    const char *kind = is_at(scanner, "mod") ? "mod" : "fn";
    advance(scanner);
    return kind;
}

static void skip_rest_of_item(Scanner *scanner) {
    while (*scanner->token && !is_at(scanner, "}")) {
        const bool is_last = is_at(scanner, ";") || is_at(scanner, "{");
        skip_group(scanner, NULL);
        if (is_last || scanner->is_broken)
            return;
    }
}

static size_t place_reached(const Scanner *scanner) {
    return (size_t)(scanner->previous_end - scanner->text);
}

static void read_items(Scanner *scanner, const char *parent, size_t depth) {
    RustFile *file = scanner->file;
    if (depth > DEEPEST || strlen(parent) > LONGEST_MODULE_PATH)
        scanner->is_broken = true;
    while (*scanner->token && !is_at(scanner, "}") && !scanner->is_broken) {
        RustItem item = {.parent = parent, .start = place_reached(scanner)};
        const char *kind = read_head(scanner, &item);
        if (!kind) {
            skip_rest_of_item(scanner);
            continue;
        }
        const char *name = scanner->token;
        if (starts_with(name, "r#"))
            name += 2;
        item.path = pool_printf(scanner->pool, "%s::%s %.*s", parent, kind,
                                (int)(scanner->end - name), name);
        advance(scanner);
        item.is_declaration = is_at(scanner, ";");
        /* Keep an index, not a pointer: reading the inner items may move the list. */
        const size_t place = file->items.count;
        VEC_PUSH(scanner->pool, &file->items, item);
        if (same(kind, "mod") && !item.is_test && is_at(scanner, "{")) {
            advance(scanner);
            read_items(scanner, item.path, depth + 1);
            file->items.items[place].last_item_end = place_reached(scanner);
            if (!is_at(scanner, "}"))
                scanner->is_broken = true;
            advance(scanner);
        } else {
            skip_rest_of_item(scanner);
        }
        file->items.items[place].end = place_reached(scanner);
    }
}

bool rust_parse(Pool *pool, const Buf *text, RustFile *file) {
    Scanner scanner = {
        .pool = pool, .text = text->data, .end = without_byte_order_mark(text->data), .file = file};
    *file = (RustFile){0};
    advance(&scanner);
    read_items(&scanner, "", 0);
    file->last_item_end = place_reached(&scanner);
    return !scanner.is_broken && scanner.token == text->data + text->size;
}

const char *rust_tests_text(Pool *pool, const Buf *text) {
    RustFile file;
    Buf tests = buf_new(pool);
    if (!rust_parse(pool, text, &file))
        return text->data;
    if (file.is_all_tests)
        return text->data;

    EACH (item, file.items) {
        if (!item->is_test)
            continue;
        const size_t start = item->start + strspn(text->data + item->start, " \t\r\n");
        buf_puts(&tests, item->path);
        buf_add(&tests, text->data + start, item->end - start);
    }
    return tests.data;
}
