#include "policy/intent/markdown.h"

#include <ctype.h>
#include <string.h>

#define KEY_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_- "
#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_line(const char *at, const char *mark) {
    if (!starts_with(at, mark))
        return false;
    at += strlen(mark);
    at += strspn(at, " \t");
    return *at == '\n' || *at == '\0';
}

/* The length of the YAML front matter, or 0. Text between two horizontal rules looks much the same.
 * So front matter must start with a key, perhaps after comments, and have no list after a blank
 * line. */
static size_t front_matter_length(const char *text) {
    const char *first = strchr(text, '\n');
    if (!first || !is_line(text, "---"))
        return 0;
    const char *key = first + strspn(first, "\n");
    while (*key == '#') {
        key = strchrnul(key, '\n');
        key += strspn(key, "\n");
    }
    if (!isalpha((unsigned char)*key) || key[strspn(key, KEY_BYTES)] != ':')
        return 0;
    for (const char *end = first; end; end = strchr(end + 1, '\n')) {
        if (is_line(end + 1, "---") || is_line(end + 1, "..."))
            return (size_t)(end - text) + 4;
        if (starts_with(end, "\n\n- ") || starts_with(end, "\n\n* "))
            break;
    }
    return 0;
}

/* Markdown would take "- [G2]: Fast." for the definition of a link, and drop it. This turns the
 * brackets into parentheses, unless what follows looks like a link's address. */
static void keep_bracketed_id(char *line) {
    char *opening = line + strspn(line, " \t-*+>.)0123456789");
    if (opening[0] != '[' || !isupper((unsigned char)opening[1]))
        return;
    char *closing = opening + strcspn(opening, " ]\n");
    if (!starts_with(closing, "]:") || !isdigit((unsigned char)closing[-1]))
        return;
    const char *target = closing + 2 + strspn(closing + 2, " \t");
    const char *sign = target + strcspn(target, " \t\n/#:.");
    const bool is_address =
        *sign != '\0' && strchr("/#:.", *sign) && isgraph((unsigned char)sign[1]);
    if (is_address || *target == '\n')
        return;
    *opening = '(';
    *closing = ')';
}

static void free_document(void *document) {
    cmark_node_free(document);
}

cmark_node *markdown_parse(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    char *copy = pool_copy(local, text->data, text->size);
    /* Front matter is blanked out and not removed, so that later lines keep their numbers. */
    const size_t front_matter = front_matter_length(copy);
    for (size_t at = 0; at < front_matter; at++)
        if (copy[at] != '\n')
            copy[at] = ' ';

    char *line = copy;
    while (*line) {
        keep_bracketed_id(line);
        line = strchrnul(line, '\n');
        if (*line == '\n')
            line++;
    }

    cmark_node *document = cmark_parse_document(copy, text->size, CMARK_OPT_DEFAULT);
    pool_defer(pool, free_document, document);
    return document;
}

static void free_iterator(void *iterator) {
    cmark_iter_free(iterator);
}

cmark_iter *markdown_iterate(Pool *pool, cmark_node *node) {
    cmark_iter *iterator = cmark_iter_new(node);
    pool_defer(pool, free_iterator, iterator);
    return iterator;
}

size_t markdown_line(cmark_node *node) {
    return (size_t)cmark_node_get_start_line(node);
}

static void add_words(Buf *words, const char *text) {
    for (const char *at = text; *at; at++) {
        const bool is_space = isspace((unsigned char)*at) || starts_with(at, NO_BREAK_SPACE);
        /* A no-break space has two bytes. */
        if (starts_with(at, NO_BREAK_SPACE))
            at++;
        if (!is_space && *at != EMPHASIS_END[0])
            buf_add(words, at, 1);
        else if (is_space && words->size > 0 && words->data[words->size - 1] != ' ')
            buf_puts(words, " ");
    }
}

/* Whether the words so far go beyond any ID at their start: a colon has come, or a space after a
 * digit or after emphasis. `searched` remembers how far earlier calls have looked. */
static bool is_past_label(const Buf *words, size_t *searched) {
    for (; *searched < words->size; (*searched)++) {
        const char *at = words->data + *searched;
        const bool ends_number = *at == ' ' && *searched > 0 &&
                                 (isdigit((unsigned char)at[-1]) || at[-1] == EMPHASIS_END[0]);
        if (*at == ':' || ends_number)
            return true;
    }
    return false;
}

/* An ID that is set as code, or in a tag such as <b>, is still an ID. So backquotes and opening
 * tags are kept only with `keeps_markup`, in the text after the ID. */
static void add_literal(Buf *words, cmark_node *node, bool keeps_markup) {
    const cmark_node_type type = cmark_node_get_type(node);
    const char *literal = cmark_node_get_literal(node);
    if (starts_with(literal, "<!--"))
        return;
    if (type == CMARK_NODE_HTML_INLINE && (!keeps_markup || starts_with(literal, "</")))
        return;
    const bool is_code = type == CMARK_NODE_CODE;
    if (is_code && keeps_markup)
        buf_puts(words, "`");
    add_words(words, literal);
    if (is_code)
        buf_puts(words, keeps_markup ? "`" : EMPHASIS_END);
}

static const char *words_of(Pool *pool, cmark_node *block, const char *line_break) {
    SCOPED_POOL(local);
    cmark_iter *iterator = markdown_iterate(local, block);
    Buf words = buf_new(pool);
    size_t searched = 0;
    while (cmark_iter_next(iterator) != CMARK_EVENT_DONE) {
        const cmark_event_type event = cmark_iter_get_event_type(iterator);
        cmark_node *node = cmark_iter_get_node(iterator);
        const cmark_node_type type = cmark_node_get_type(node);
        const bool is_emphasis = type == CMARK_NODE_STRONG || type == CMARK_NODE_EMPH;
        if (type == CMARK_NODE_SOFTBREAK || type == CMARK_NODE_LINEBREAK) {
            buf_puts(&words, line_break);
            if (same(line_break, "\n"))
                searched = words.size;
        } else if (type <= CMARK_NODE_LAST_BLOCK) {
            add_words(&words, " ");
        } else if (is_emphasis && event == CMARK_EVENT_EXIT) {
            buf_puts(&words, EMPHASIS_END);
        }
        if (cmark_node_get_literal(node))
            add_literal(&words, node, is_past_label(&words, &searched));
    }
    if (words.size > 0 && words.data[words.size - 1] == ' ')
        buf_set_size(&words, words.size - 1);
    return words.data;
}

const char *markdown_words(Pool *pool, cmark_node *block) {
    return words_of(pool, block, " ");
}

Strings markdown_split(Pool *pool, const char *text, char separator) {
    Strings parts = {0};
    for (const char *at = text;; at++) {
        const char *end = strchrnul(at, separator);
        VEC_PUSH(pool, &parts, pool_copy(pool, at, (size_t)(end - at)));
        at = end;
        if (*at == '\0')
            return parts;
    }
}

Strings markdown_lines(Pool *pool, cmark_node *block) {
    const char *literal = cmark_node_get_literal(block);
    if (literal)
        return markdown_split(pool, literal, '\n');
    return markdown_split(pool, words_of(pool, block, "\n"), '\n');
}

const char *markdown_plain(Pool *pool, const char *words) {
    Buf plain = buf_new(pool);
    add_words(&plain, words);
    if (plain.size > 0 && plain.data[plain.size - 1] == ' ')
        buf_set_size(&plain, plain.size - 1);
    return plain.data;
}
