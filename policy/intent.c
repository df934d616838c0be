#include "policy/intent.h"

#include <cmark.h>
#include <ctype.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LETTERS CAPITALS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { MOST_CAPITALS = 3, MOST_DIGITS = 4 };
static const char NOT_AN_ITEM[] = "it is not a top-level list item";

typedef struct {
    Pool *pool;
    const char *file;
    Intent *intent;
    Error *error;
    const char *section;
    int excluded_level;   /* of the "Out of scope" heading that we are under, or 0 */
    VEC(Promise) wrapped; /* lines within items that start with an ID */
} Scan;

/* An editor's choice of byte-order mark and line ends is no change to the intent. */
static bool normalize(Pool *pool, const char *file, const Buf *bytes, Buf *text, Error *error) {
    const size_t valid = text_valid_length(bytes->data, bytes->size);
    size_t line = 1;
    *text = buf_new(pool);
    for (size_t at = starts_with(bytes->data, "\xef\xbb\xbf") ? 3 : 0; at < valid; at++) {
        const char byte = bytes->data[at];
        if (byte == '\r' && bytes->data[at + 1] == '\n')
            continue;
        buf_add(text, byte == '\r' ? "\n" : &byte, 1);
        line += byte == '\r' || byte == '\n';
    }
    return valid == bytes->size ||
           FAIL(error, "%s:%zu: not UTF-8 text, or a NUL in it; save the file as UTF-8", file,
                line);
}

static bool is_line(const char *at, const char *mark) {
    if (!starts_with(at, mark))
        return false;
    at += strlen(mark);
    at += strspn(at, " \t");
    return *at == '\n' || *at == '\0';
}

/* Blanks out front matter and keeps the line numbers. Two rules with a list between them are not
 * front matter, which starts with a key or a comment. */
static char *without_front_matter(Pool *pool, const Buf *text) {
    char *copy = pool_copy(pool, text->data, text->size);
    char *first = strchr(copy, '\n');
    if (!first || !is_line(copy, "---"))
        return copy;
    const char *key = first + strspn(first, "\n");
    while (*key == '#')
        key = strchrnul(key, '\n') + strspn(strchrnul(key, '\n'), "\n");
    if (!isalpha((unsigned char)*key) || key[strspn(key, LETTERS DIGITS "_- ")] != ':')
        return copy;
    for (char *end = first; end; end = strchr(end + 1, '\n'))
        if (is_line(end + 1, "---") || is_line(end + 1, "...")) {
            for (char *at = copy; at < end + 4; at++)
                *at = *at == '\n' ? '\n' : ' ';
            break;
        }
    return copy;
}

static void add_words(Buf *words, const char *text) {
    for (const char *at = text; *at; at++) {
        const bool is_space = isspace((unsigned char)*at) || starts_with(at, NO_BREAK_SPACE);
        at += starts_with(at, NO_BREAK_SPACE);
        if (!is_space)
            buf_add(words, at, 1);
        else if (words->size > 0 && words->data[words->size - 1] != ' ')
            buf_puts(words, " ");
    }
}

static void free_iterator(void *iterator) {
    cmark_iter_free(iterator);
}

static cmark_iter *iterate(Pool *pool, cmark_node *node) {
    cmark_iter *iterator = cmark_iter_new(node);
    pool_defer(pool, free_iterator, iterator);
    return iterator;
}

/* The words of a block on one line. A line break is kept as `line_break`. */
static const char *words_of(Pool *pool, cmark_node *block, const char *line_break) {
    SCOPED_POOL(local);
    cmark_iter *iterator = iterate(local, block);
    Buf words = buf_new(pool);
    bool has_colon = false;
    while (cmark_iter_next(iterator) != CMARK_EVENT_DONE) {
        cmark_node *node = cmark_iter_get_node(iterator);
        const cmark_node_type type = cmark_node_get_type(node);
        const char *literal = cmark_node_get_literal(node);
        /* An ID set as code is still an ID. */
        const char *quote = type == CMARK_NODE_CODE && has_colon ? "`" : "";
        if (type == CMARK_NODE_SOFTBREAK || type == CMARK_NODE_LINEBREAK)
            buf_puts(&words, line_break);
        else if (type <= CMARK_NODE_LAST_BLOCK)
            add_words(&words, " ");
        /* Likewise one set in a tag, such as <b>. */
        if (literal && !starts_with(literal, "<!--") &&
            (type != CMARK_NODE_HTML_INLINE || (has_colon && !starts_with(literal, "</")))) {
            has_colon |= strchr(literal, ':') != NULL;
            buf_puts(&words, quote);
            add_words(&words, literal);
            buf_puts(&words, quote);
        }
    }
    if (words.size > 0 && words.data[words.size - 1] == ' ')
        buf_set_size(&words, words.size - 1);
    return words.data;
}

static const char *after_checkbox(const char *text) {
    if (text[0] == '[' && text[1] && strchr(" xX", text[1]) && text[2] == ']')
        return text + 3 + strspn(text + 3, " ");
    return text;
}

/* The length of the ID, if `text` starts with an ID and a colon; else 0. */
static size_t id_length(const char *text) {
    const size_t capitals = strspn(text, CAPITALS);
    const size_t digits = strspn(text + capitals, DIGITS);
    const bool fits = capitals >= 1 && capitals <= MOST_CAPITALS && digits >= 1 &&
                      digits <= MOST_DIGITS && text[capitals + digits] == ':';
    return fits ? capitals + digits : 0;
}

/* Skips bullets, numerals, checkboxes, table bars, tags and symbols, up to the first word. */
static const char *after_ornaments(const char *text) {
    for (const char *at = text;; at++) {
        at = after_checkbox(at);
        if (*at == '<' && at[strcspn(at, ">\n")] == '>')
            at += strcspn(at, ">");
        else if (*at == '\0' || isalpha((unsigned char)*at) || *at == '`' || *at == '"')
            return at;
    }
}

/* Whether `text` starts with something that its writer probably meant as an ID. `known` is the
 * intent so far, or NULL if no bare ID counts: a bare "G2 ships free" is taken for a slip where
 * "G1:" is a promise, while "S3 buckets are private" among the G's is prose. */
static bool is_near_miss(const Intent *known, const char *text) {
    static const char *const MARKS[] = {":", "-", ")", "]", ". ", "=", "|", "–", "—", "："};
    text = after_ornaments(text);
    const size_t letters = strspn(text, LETTERS);
    const bool is_joined = text[letters] != '\0' && strchr("-_ ", text[letters]);
    const char *number = text + letters + is_joined;
    const size_t digits = strspn(number, DIGITS);
    const bool is_capitals = strspn(text, CAPITALS) == letters;
    const bool has_colon = !is_joined && number[digits] == ':' && isupper((unsigned char)text[0]);
    if (letters == 0 || digits == 0 || letters > (is_capitals || has_colon ? 6 : MOST_CAPITALS) ||
        (is_joined && !is_capitals))
        return false;

    const char *end = number + digits;
    if (*end == '.' && isdigit((unsigned char)end[1]))
        end += 1 + strspn(end + 1, DIGITS);
    end += islower((unsigned char)end[0]) && end[1] == ':';
    const char *mark = end + strspn(end, " ");
    for (size_t i = 0; i < LENGTH(MARKS); i++)
        if (starts_with(mark, MARKS[i]))
            return *mark == ':' ||
                   (!is_joined && (*mark != '-' || !isalnum((unsigned char)mark[1])));
    if (!known || is_joined || !is_capitals || letters > MOST_CAPITALS ||
        (*end != ' ' && *end != '\0'))
        return false;
    if (known->promises.count == 0)
        return true;
    const char *last = known->promises.items[known->promises.count - 1].id;
    return strspn(last, CAPITALS) == letters && strncmp(last, text, letters) == 0;
}

static size_t line_of(cmark_node *node) {
    return (size_t)cmark_node_get_start_line(node);
}

static bool refuse_near_miss(const Scan *scan, size_t line, const char *text, const char *why) {
    error_set(scan->error, "%s:%zu: \"%.*s\" looks like a promise, but %s", scan->file, line,
              (int)text_valid_length(text, strnlen(text, 40)), text, why);
    return FAIL_ADVISING(scan->error,
                         "A promise is a top-level list item that starts with one to three "
                         "capitals, one to four digits and a colon: \"- G1: ...\". If this is no "
                         "promise, start it with another word.");
}

static bool add_promise(Scan *scan, cmark_node *item, const char *text, size_t length) {
    const Promise promise = {.id = pool_copy(scan->pool, text, length),
                             .text = text + length + 1 + strspn(text + length + 1, " "),
                             .section = scan->section,
                             .line = line_of(item)};
    if (promise.text[0] == '\0')
        return FAIL(scan->error, "%s:%zu: the promise %s says nothing", scan->file, promise.line,
                    promise.id);
    VEC_PUSH(scan->pool, &scan->intent->promises, promise);
    return true;
}

typedef enum { LINE_PROSE, LINE_WRAPPED, LINE_ITEM } LineKind;

/* A promise's own text may wrap so that a line starts with the ID of one that stands elsewhere. */
static bool check_stray_line(Scan *scan, size_t line, const char *text, LineKind kind) {
    const char *word = after_ornaments(text);
    const size_t length = id_length(word);
    const bool is_cell = text[0] == '|' && is_near_miss(scan->intent, word);
    if (length > 0 && kind == LINE_WRAPPED && word == text)
        VEC_PUSH(scan->pool, &scan->wrapped,
                 (Promise){pool_copy(scan->pool, word, length), pool_printf(scan->pool, "%s", text),
                           "", line});
    else if (length > 0 || is_cell || (kind == LINE_ITEM && is_near_miss(NULL, word)))
        return refuse_near_miss(scan, line, text, NOT_AN_ITEM);
    return true;
}

/* Looks for a promise where none can stand: in a nested list, a quotation, a paragraph, a table, a
 * heading, raw HTML, or a line whose bullet Markdown does not take for one. */
static bool check_stray_lines(Scan *scan, cmark_node *block, bool skip_first) {
    SCOPED_POOL(local);
    const char *html = cmark_node_get_literal(block);
    const Strings lines = strings_split(local, html ? html : words_of(local, block, "\n"), '\n');
    cmark_node *parent = cmark_node_parent(block);
    const bool is_item = cmark_node_get_type(parent) == CMARK_NODE_ITEM;
    if (html && (starts_with(html + strspn(html, " "), "<!--") || starts_with(html, "<pre")))
        return true;
    for (size_t i = skip_first; i < lines.count; i++) {
        const LineKind kind = !is_item                                  ? LINE_PROSE
                              : i > 0                                   ? LINE_WRAPPED
                              : block == cmark_node_first_child(parent) ? LINE_ITEM
                                                                        : LINE_PROSE;
        if (!check_stray_line(scan, line_of(block) + i, lines.items[i], kind))
            return false;
    }
    return true;
}

static bool check_strays(Scan *scan, cmark_node *block, const cmark_node *opening) {
    SCOPED_POOL(local);
    cmark_iter *iterator = iterate(local, block);
    for (cmark_event_type event; (event = cmark_iter_next(iterator)) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(iterator);
        const cmark_node_type type = cmark_node_get_type(node);
        if (event == CMARK_EVENT_ENTER &&
            (type == CMARK_NODE_PARAGRAPH || type == CMARK_NODE_HEADING ||
             type == CMARK_NODE_HTML_BLOCK) &&
            !check_stray_lines(scan, node, node == opening))
            return false;
    }
    return true;
}

static bool scan_item(Scan *scan, cmark_node *item) {
    cmark_node *opening = cmark_node_first_child(item);
    const cmark_node_type type = cmark_node_get_type(opening);
    /* A rule right under an item's text makes a heading of it. */
    if (type == CMARK_NODE_PARAGRAPH || type == CMARK_NODE_HEADING) {
        const char *text = after_checkbox(words_of(scan->pool, item, " "));
        const size_t length = id_length(text);
        if (length > 0 && !add_promise(scan, item, text, length))
            return false;
        if (length == 0 && is_near_miss(scan->intent, text))
            return refuse_near_miss(scan, line_of(item), text, "its ID is not in the right form");
    }
    return check_strays(scan, item, opening);
}

static bool is_exclusion(const char *heading) {
    static const char *const OPENINGS[] = {"out of scope", "out-of-scope", "non-goals",
                                           "non goals"};
    for (size_t i = 0; i < LENGTH(OPENINGS); i++)
        if (strncasecmp(heading, OPENINGS[i], strlen(OPENINGS[i])) == 0)
            return true;
    return false;
}

static bool scan_block(Scan *scan, cmark_node *block) {
    const int level = cmark_node_get_heading_level(block);
    if (level > 0) {
        scan->section = words_of(scan->pool, block, " ");
        if (scan->excluded_level == 0 || level <= scan->excluded_level)
            scan->excluded_level = is_exclusion(scan->section) ? level : 0;
    }
    if (scan->excluded_level > 0)
        return true;
    if (cmark_node_get_type(block) != CMARK_NODE_LIST)
        return check_strays(scan, block, NULL);
    for (cmark_node *item = cmark_node_first_child(block); item; item = cmark_node_next(item))
        if (!scan_item(scan, item))
            return false;
    return true;
}

static bool index_promises(const Scan *scan) {
    Intent *intent = scan->intent;
    EACH (promise, intent->promises) {
        const Promise *earlier = intent_find(intent, promise->id);
        if (earlier)
            return FAIL(scan->error, "%s:%zu: the ID %s is already used on line %zu", scan->file,
                        promise->line, promise->id, earlier->line);
        index_put(scan->pool, &intent->by_id, promise->id, promise);
    }
    EACH (line, scan->wrapped)
        if (!intent_find(intent, line->id))
            return refuse_near_miss(scan, line->line, line->text, NOT_AN_ITEM);
    if (intent->promises.count > 0)
        return true;
    error_set(scan->error, "%s:1: the intent makes no promise", scan->file);
    return FAIL_ADVISING(scan->error, "Write each as a list item with an ID: \"- G1: ...\".");
}

static void free_document(void *document) {
    cmark_node_free(document);
}

bool intent_parse(Pool *pool, const char *file, const Buf *bytes, Intent *intent, Error *error) {
    SCOPED_POOL(local);
    Intent parsed = {0};
    if (!normalize(pool, file, bytes, &parsed.text, error))
        return false;
    parsed.digest = digest_of(parsed.text.data, parsed.text.size);

    cmark_node *document = cmark_parse_document(without_front_matter(local, &parsed.text),
                                                parsed.text.size, CMARK_OPT_DEFAULT);
    pool_defer(local, free_document, document);
    Scan scan = {.pool = pool, .file = file, .intent = &parsed, .error = error, .section = ""};
    for (cmark_node *block = cmark_node_first_child(document); block;
         block = cmark_node_next(block))
        if (!scan_block(&scan, block))
            return false;
    if (!index_promises(&scan))
        return false;
    *intent = parsed;
    return true;
}

const Promise *intent_find(const Intent *intent, const char *id) {
    return index_get(&intent->by_id, id);
}

const char *intent_explain_unknown(Pool *pool, const Intent *intent, const char *id) {
    Strings ids = {0};
    EACH (promise, intent->promises)
        VEC_PUSH(pool, &ids, promise->id);
    return pool_printf(pool, "the intent has no promise %s; the nearest is %s", id,
                       text_nearest(id, &ids));
}
