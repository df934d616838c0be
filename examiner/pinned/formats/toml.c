#include "examiner/pinned/formats/toml.h"

#include "examiner/pinned/formats/limits.h"
#include "examiner/pinned/formats/lines.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 32 };
#define KEY_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

typedef struct {
    Pool *pool;
    const char *at;
} Parser;

/* Moves past `text` if it comes next, and tells whether it did. */
static bool take(Parser *parser, const char *text) {
    if (!starts_with(parser->at, text))
        return false;
    parser->at += strlen(text);
    return true;
}

static void skip_spaces(Parser *parser) {
    parser->at += strspn(parser->at, " \t");
}

/* Skips spaces, comments and line ends. */
static void skip_blanks(Parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
    while (*parser->at == '#') {
        parser->at += strcspn(parser->at, "\r\n");
        parser->at += strspn(parser->at, " \t\r\n");
    }
}

static bool read_code_point(Parser *parser, size_t digits, Buf *text) {
    static const unsigned char LEADS[] = {0x00, 0xc0, 0xe0, 0xf0};
    char spelled[9] = {0};
    for (size_t i = 0; i < digits; i++) {
        if (!*parser->at || !strchr("0123456789abcdefABCDEF", *parser->at))
            return false;
        spelled[i] = *parser->at;
        parser->at++;
    }

    const unsigned long point = strtoul(spelled, NULL, 16);
    if (point == 0 || point > 0x10ffff)
        return false;

    /* Encode in UTF-8: a leading byte, and `more` bytes of six bits each. */
    const size_t more = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    unsigned char bytes[4] = {(unsigned char)(LEADS[more] | point >> 6 * more)};
    for (size_t i = 1; i <= more; i++)
        bytes[i] = (unsigned char)(0x80 | (point >> 6 * (more - i) & 0x3f));
    buf_add(text, bytes, more + 1);
    return true;
}

static bool read_escape(Parser *parser, bool is_long, Buf *text) {
    static const char LETTERS[] = "btnfre\"\\";
    static const char MEANINGS[] = "\b\t\n\f\r\033\"\\";
    const char after_spaces = parser->at[strspn(parser->at, " \t\r")];
    if (is_long && after_spaces == '\n') {
        parser->at += strspn(parser->at, " \t\r\n");
        return true;
    }

    if (take(parser, "x"))
        return read_code_point(parser, 2, text);
    if (take(parser, "u"))
        return read_code_point(parser, 4, text);
    if (take(parser, "U"))
        return read_code_point(parser, 8, text);
    if (*parser->at == '\0')
        return false;

    const char *letter = strchr(LETTERS, *parser->at);
    if (!letter)
        return false;

    buf_add(text, &MEANINGS[letter - LETTERS], 1);
    parser->at++;
    return true;
}

/* Adds the next character of a string to `text`, or what its escape means. */
static bool read_character(Parser *parser, bool has_escapes, bool is_long, Buf *text) {
    if (take(parser, "\r\n")) {
        buf_puts(text, "\n");
        return true;
    }
    if (has_escapes && *parser->at == '\\') {
        parser->at++;
        return read_escape(parser, is_long, text);
    }
    buf_add(text, parser->at, 1);
    parser->at++;
    return true;
}

static const char *read_string(Parser *parser) {
    const bool has_escapes = *parser->at == '"';
    const char *quote = has_escapes ? "\"" : "'";
    const char *triple = has_escapes ? "\"\"\"" : "'''";
    const bool is_long = take(parser, triple);
    const char *closer = is_long ? triple : quote;
    Buf text = buf_new(parser->pool);

    /* A line end just after the opening of a long string is no part of it. */
    if (!is_long)
        parser->at++;
    else if (!take(parser, "\n"))
        (void)take(parser, "\r\n");

    for (;;) {
        /* Up to two quotes before the closing three belong to the text. */
        const bool has_extra_quote =
            is_long && starts_with(parser->at, triple) && parser->at[3] == *quote;
        if (!has_extra_quote && starts_with(parser->at, closer)) {
            parser->at += strlen(closer);
            /* Refuse a string that would pass for a number or a date. */
            return starts_with(text.data, TOML_BARE) ? NULL : text.data;
        }
        if (*parser->at == '\0' || (!is_long && *parser->at == '\n'))
            return NULL;
        if (!read_character(parser, has_escapes, is_long, &text))
            return NULL;
    }
}

static bool read_keys(Parser *parser, Strings *keys) {
    do {
        skip_spaces(parser);
        const size_t length = strspn(parser->at, KEY_BYTES);
        const char *key = NULL;
        if (length > 0)
            key = pool_copy(parser->pool, parser->at, length);
        else if (*parser->at == '"' || *parser->at == '\'')
            key = read_string(parser);
        if (!key || keys->count == DEEPEST)
            return false;
        VEC_PUSH(parser->pool, keys, key);
        parser->at += length;
        skip_spaces(parser);
    } while (take(parser, "."));
    return true;
}

/* The table that the first `count` keys lead to, made where it is missing; or NULL. */
static json_t *descend(json_t *table, const Strings *keys, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *key = keys->items[i];
        if (!json_object_get(table, key)) {
            if (json_object_set_new(table, key, json_object()) != 0)
                return NULL;
        }
        table = json_object_get(table, key);
        /* A list of tables stands for its last one. */
        if (json_is_array(table))
            table = json_array_get(table, json_array_size(table) - 1);
        if (!json_is_object(table))
            return NULL;
    }
    return table;
}

static json_t *read_value(Parser *parser, size_t depth);

static bool read_pair(Parser *parser, json_t *table, size_t depth) {
    Strings keys = {0};
    if (!read_keys(parser, &keys))
        return false;
    if (!take(parser, "="))
        return false;
    const char *last = keys.items[keys.count - 1];
    table = descend(table, &keys, keys.count - 1);
    if (!table || json_object_get(table, last))
        return false;
    skip_spaces(parser);
    return json_object_set_new(table, last, read_value(parser, depth + keys.count)) == 0;
}

static bool read_item(Parser *parser, json_t *holder, size_t depth) {
    if (json_is_array(holder))
        return json_array_append_new(holder, read_value(parser, depth + 1)) == 0;
    return read_pair(parser, holder, depth);
}

static bool read_items(Parser *parser, json_t *holder, size_t depth) {
    const char *closer = json_is_array(holder) ? "]" : "}";
    do {
        skip_blanks(parser);
        if (starts_with(parser->at, closer))
            break;
        if (!read_item(parser, holder, depth))
            return false;
        skip_blanks(parser);
    } while (take(parser, ","));
    return take(parser, closer);
}

static json_t *read_bare(Parser *parser) {
    if (take(parser, "true"))
        return json_true();
    if (take(parser, "false"))
        return json_false();

    /* A space may stand between a date and its time. */
    size_t length = strspn(parser->at, KEY_BYTES "+.: ");
    while (length > 0 && parser->at[length - 1] == ' ')
        length--;
    if (length == 0)
        return NULL;

    const char *spelling = pool_copy(parser->pool, parser->at, length);
    parser->at += length;
    return json_string(pool_printf(parser->pool, TOML_BARE "%s", spelling));
}

static json_t *read_value(Parser *parser, size_t depth) {
    if (depth > DEEPEST)
        return NULL;
    if (*parser->at == '"' || *parser->at == '\'') {
        const char *text = read_string(parser);
        return text ? json_string(text) : NULL;
    }

    if (*parser->at != '[' && *parser->at != '{')
        return read_bare(parser);
    json_t *holder = json_build(*parser->at == '[' ? "[]" : "{}");
    parser->at++;
    if (read_items(parser, holder, depth))
        return holder;

    json_decref(holder);
    return NULL;
}

/* The table that a heading opens, or NULL. */
static json_t *read_heading(Parser *parser, json_t *root) {
    const bool is_item = take(parser, "[");
    Strings keys = {0};
    if (!read_keys(parser, &keys))
        return NULL;
    if (!take(parser, is_item ? "]]" : "]"))
        return NULL;
    if (is_item) {
        json_t *parent = descend(root, &keys, keys.count - 1);
        const char *last = keys.items[keys.count - 1];
        if (!json_object_get(parent, last)) {
            if (json_object_set_new(parent, last, json_array()) != 0)
                return NULL;
        }
        if (json_array_append_new(json_object_get(parent, last), json_object()) != 0)
            return NULL;
    }
    return descend(root, &keys, keys.count);
}

json_t *toml_parse(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    Parser parser = {.pool = local, .at = without_byte_order_mark(text->data)};
    json_t *root = json_own(pool, json_build("{}"));
    json_t *table = root;
    if (strlen(text->data) != text->size)
        return NULL;

    for (skip_blanks(&parser); *parser.at; skip_blanks(&parser)) {
        if (take(&parser, "["))
            table = read_heading(&parser, root);
        else if (!read_pair(&parser, table, 0))
            return NULL;
        skip_spaces(&parser);
        if (!table || (*parser.at && !strchr("#\r\n", *parser.at)))
            return NULL;
    }
    return root;
}

static void write_string(Buf *out, const char *text) {
    buf_puts(out, "\"");
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buf_printf(out, "\\%c", *text);
        else if ((unsigned char)*text < ' ' || *text == '\x7f')
            buf_printf(out, "\\u%04x", (unsigned)*text);
        else
            buf_add(out, text, 1);
    }
    buf_puts(out, "\"");
}

static void write_key(Buf *out, const char *key) {
    if (*key && key[strspn(key, KEY_BYTES)] == '\0')
        buf_puts(out, key);
    else
        write_string(out, key);
}

static void write_value(Buf *out, json_t *value) {
    const char *text = json_string_value(value);
    const char *key = NULL;
    json_t *item = NULL;
    size_t count = 0;
    if (text && starts_with(text, TOML_BARE)) {
        buf_puts(out, text + 1);
    } else if (text) {
        write_string(out, text);
    } else if (json_is_array(value)) {
        buf_puts(out, "[");
        json_array_foreach (value, count, item) {
            if (count > 0)
                buf_puts(out, ", ");
            write_value(out, item);
        }
        buf_puts(out, "]");
    } else if (json_is_object(value)) {
        buf_puts(out, "{");
        json_object_foreach (value, key, item) {
            if (count > 0)
                buf_puts(out, ", ");
            count++;
            write_key(out, key);
            buf_puts(out, " = ");
            write_value(out, item);
        }
        buf_puts(out, "}");
    } else {
        buf_puts(out, json_is_true(value) ? "true" : "false");
    }
}

/* Whether `value` is a table, or a list that has tables and nothing else. */
static bool needs_heading(const json_t *value) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_object(json_array_get(value, i)))
            return false;
    return json_is_object(value) || json_array_size(value) > 0;
}

static bool has_only_headings(json_t *table) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (table, key, value)
        if (!needs_heading(value))
            return false;
    return json_object_size(table) > 0;
}

/* Writes the plain values first: after a heading, they would belong to that heading's table. */
static void write_table(Buf *out, json_t *table, const char *prefix) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (table, key, value) {
        if (needs_heading(value))
            continue;
        write_key(out, key);
        buf_puts(out, " = ");
        write_value(out, value);
        buf_puts(out, "\n");
    }

    json_object_foreach (table, key, value) {
        SCOPED_POOL(local);
        if (!needs_heading(value) || out->size > FORMAT_MOST_WRITTEN)
            continue;
        Buf name = buf_new(local);
        buf_puts(&name, prefix);
        write_key(&name, key);
        const char *below = pool_printf(local, "%s.", name.data);
        for (size_t i = 0; i < json_array_size(value) && out->size <= FORMAT_MOST_WRITTEN; i++) {
            buf_printf(out, "[[%s]]\n", name.data);
            write_table(out, json_array_get(value, i), below);
        }
        if (json_is_object(value) && !has_only_headings(value))
            buf_printf(out, "[%s]\n", name.data);
        if (json_is_object(value))
            write_table(out, value, below);
    }
}

void toml_write(Buf *out, json_t *table) {
    write_table(out, table, "");
}
