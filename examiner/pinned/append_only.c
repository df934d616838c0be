#include "examiner/pinned/append_only.h"

#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/name_list.h"

#include <ctype.h>
#include <string.h>

#define MODIFIERS "export default async pub public private protected static final abstract inline"
#define DEFINERS "def class function func fn type struct interface enum define"
#define KEYWORDS                                                                                   \
    "if elif else for while switch try catch with return exit break continue pass raise throw "    \
    "assert await yield new not true false True False None null nil"
/* Defining one of these changes what runs, though no old line names it. */
#define HOOKS                                                                                      \
    "__* init TestMain setUp* setup_* pytest* run equals fail assertEqual* assertTrue "            \
    "assertRaises*"

/* A word, or one sign. */
typedef struct {
    const char *text;
    bool is_name; /* a word that is no number, and in no string */
} Part;

typedef VEC(Part) Parts;

typedef struct {
    size_t indent;
    const char *text; /* trimmed */
    Parts parts;      /* at least one */
} SourceLine;

typedef VEC(SourceLine) SourceLines;

typedef struct {
    SourceLines lines; /* of the new text */
    Map old_names;
    const CodeWords *code;
} Comparison;

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

void append_only_add_words(Pool *pool, const char *text, Map *words) {
    while (*text) {
        SCOPED_POOL(local);
        const size_t length = word_length(text);
        if (length > 0)
            (void)map_add(pool, words, pool_copy(local, text, length));
        text += length > 0 ? length : 1;
    }
}

static Parts split_line(Pool *pool, const char *text) {
    Parts parts = {0};
    char quote = '\0';
    while (*text) {
        const size_t word = word_length(text);
        const size_t length = word > 0 ? word : 1;
        const bool is_name = word > 0 && !quote && !isdigit((unsigned char)*text);
        if (quote || !isspace((unsigned char)*text))
            VEC_PUSH(pool, &parts, (Part){pool_copy(pool, text, length), is_name});
        if (*text == quote)
            quote = '\0';
        else if (!quote && strchr("\"'`", *text))
            quote = *text;
        text += length;
    }
    return parts;
}

static bool is_comment(const char *text) {
    if (starts_with(text, "//"))
        return !starts_with(text, "//go:");
    return same(text, "#") || starts_with(text, "# ");
}

/* Without blank lines and comments. */
static SourceLines read_lines(Pool *pool, const char *text) {
    const Strings all = strings_split(pool, text, '\n');
    SourceLines lines = {0};
    bool is_in_comment = false;
    EACH (whole, all) {
        const char *line = line_trimmed(pool, *whole);
        /* Not as in a shell's pattern for a path. */
        const bool opens = starts_with(line, "/*") && strchr(" *", line[2]);
        if (is_in_comment || opens) {
            const char *end = strstr(line, "*/");
            is_in_comment = end == NULL;
            line = end ? end + strlen("*/") : "";
        }
        const Parts parts = split_line(pool, line);
        if (parts.count > 0 && !is_comment(line))
            VEC_PUSH(pool, &lines, (SourceLine){strspn(*whole, " \t"), line, parts});
    }
    return lines;
}

/* Past the end, it is an empty one. */
static Part part_at(const Parts *parts, size_t place) {
    return place < parts->count ? parts->items[place] : (Part){"", false};
}

static bool part_is(const Parts *parts, size_t place, const char *text) {
    return same(part_at(parts, place).text, text);
}

/* Their count if there is none. */
static size_t find_part(const Parts *parts, size_t from, const char *text) {
    while (from < parts->count && !part_is(parts, from, text))
        from++;
    return from;
}

static bool is_new_name(const Comparison *comparison, Part part) {
    return part.is_name && !map_get(&comparison->old_names, part.text) &&
           !name_among(part.text, KEYWORDS " " HOOKS);
}

static bool is_renamed(const CodeWords *code, Part before, Part after) {
    const bool is_gone = map_get(&code->before, before.text) && !map_get(&code->after, before.text);
    return is_gone && map_get(&code->after, after.text) && !isdigit((unsigned char)*after.text);
}

static bool keeps_line(const Comparison *comparison, const SourceLine *before,
                       const SourceLine *after) {
    const Parts *parts = &after->parts;
    size_t kept = 0;
    for (size_t i = 0; i < parts->count; i++) {
        const Part old = part_at(&before->parts, kept);
        const Part part = parts->items[i];
        const bool is_listed = part_is(parts, i + 1, ",") || (i > 0 && part_is(parts, i - 1, ","));
        if (same(old.text, part.text) || is_renamed(comparison->code, old, part))
            kept++;
        else if (!same(part.text, ",") && !(is_listed && is_new_name(comparison, part)))
            return false;
    }
    return kept == before->parts.count && before->indent == after->indent;
}

/* Of a qualified name, only the last word is bound. */
static bool binds_new_names(const Comparison *comparison, const Parts *parts, size_t from,
                            size_t to) {
    size_t names = 0;
    for (size_t i = from; i < to; i++) {
        const Part part = part_at(parts, i);
        const bool qualifies = part_is(parts, i + 1, ".") || part_is(parts, i + 1, ":");
        if (!part.is_name || qualifies || name_among(part.text, "as type static"))
            continue;
        if (!is_new_name(comparison, part))
            return false;
        names++;
    }
    return names > 0;
}

/* As in C, Java, a shell script or a class of JavaScript's, where no keyword says so. */
static bool is_new_function(const Comparison *comparison, const SourceLine *head, size_t first) {
    const Parts *parts = &head->parts;
    const size_t open = find_part(parts, first, "(");
    if (open == first || open == parts->count)
        return false;
    for (size_t i = first; i < open; i++) {
        const Part part = parts->items[i];
        if (part.is_name ? name_among(part.text, KEYWORDS) : !strchr("*&<>[],", *part.text))
            return false;
    }
    const bool has_type = open > first + 1;
    const bool has_body = part_is(parts, find_part(parts, open, ")") + 1, "{");
    return (has_type || (has_body && find_part(parts, open + 1, "(") == parts->count)) &&
           is_new_name(comparison, parts->items[open - 1]);
}

/* `parts` are those of the head, and of all the lines that belong to it. */
static bool is_new_definition(const Comparison *comparison, const SourceLine *head,
                              const Parts *parts) {
    size_t first = part_is(parts, 0, "#");
    while (name_among(part_at(parts, first).text, MODIFIERS))
        first++;
    const char *word = part_at(parts, first).text;
    const size_t next = first + 1;
    const size_t equals = find_part(parts, first, "=");
    /* The second is a line among Go's imports. */
    if (starts_with(head->text, "#include") ||
        (name_among(head->text, "\"?*\"") && !name_among(head->text, "\"*\"*\"")))
        return true;
    if (same(word, "from"))
        return binds_new_names(comparison, parts, find_part(parts, next, "import") + 1,
                               parts->count);
    if (name_among(word, "import use"))
        return binds_new_names(comparison, parts, next, find_part(parts, next, "from"));
    if (name_among(word, "const let var") && !part_at(parts, next).is_name)
        return binds_new_names(comparison, parts, next, equals);
    if (same(word, "func") && part_is(parts, next, "("))
        return is_new_name(comparison, part_at(parts, find_part(parts, next, ")") + 1));
    if (is_new_function(comparison, head, first))
        return true;
    if (name_among(word, DEFINERS " const let var"))
        return is_new_name(comparison, part_at(parts, next));
    if (name_among(head->text, "exports.*=* module.exports.*=*"))
        return is_new_name(comparison, part_at(parts, equals - 1));
    const bool is_assigned = part_is(parts, next, "=") || part_is(parts, next, ":");
    return head->indent == 0 && is_assigned && is_new_name(comparison, part_at(parts, first));
}

static bool is_decorator(const SourceLine *line) {
    return starts_with(line->text, "@") || starts_with(line->text, "#[");
}

/* The place after a line, all that is indented under it, and the brackets of that. */
static size_t end_of_block(const SourceLines *lines, size_t start) {
    const size_t indent = lines->items[start].indent;
    size_t end = start + 1;
    for (; end < lines->count; end++) {
        const SourceLine *line = &lines->items[end];
        const bool is_bracket = line->indent == indent && strchr("{})]", *line->text);
        if (line->indent <= indent && !is_bracket)
            break;
    }
    return end;
}

static bool is_new_item(const Comparison *comparison, size_t place) {
    const Parts *parts = &comparison->lines.items[place].parts;
    const bool follows_comma =
        place > 0 && name_among(comparison->lines.items[place - 1].text, "*,");
    const bool is_item =
        (parts->count == 1 && follows_comma) || (parts->count == 2 && part_is(parts, 1, ","));
    return is_item && is_new_name(comparison, parts->items[0]);
}

/* The place after the addition that starts at `start`; `start` if there is none. */
static size_t skip_addition(const Comparison *comparison, size_t start) {
    SCOPED_POOL(local);
    const SourceLines *lines = &comparison->lines;
    Parts parts = {0};
    size_t head = start;
    if (is_new_item(comparison, start))
        return start + 1;
    while (head < lines->count && is_decorator(&lines->items[head]))
        head = end_of_block(lines, head);
    if (head == lines->count)
        return start;
    const size_t end = end_of_block(lines, head);
    for (size_t i = head; i < end; i++)
        EACH (part, lines->items[i].parts)
            VEC_PUSH(local, &parts, *part);
    return is_new_definition(comparison, &lines->items[head], &parts) ? end : start;
}

bool append_only_is_all(const Buf *before, const Buf *after, const CodeWords *code) {
    SCOPED_POOL(local);
    if (strlen(before->data) < before->size || strlen(after->data) < after->size)
        return false;
    const SourceLines old = read_lines(local, before->data);
    Comparison comparison = {.lines = read_lines(local, after->data), .code = code};
    size_t kept = 0;
    EACH (line, old)
        EACH (part, line->parts)
            if (part->is_name)
                (void)map_add(local, &comparison.old_names, part->text);
    for (size_t place = 0; place < comparison.lines.count;) {
        const SourceLine *line = &comparison.lines.items[place];
        const bool is_kept = kept < old.count && keeps_line(&comparison, &old.items[kept], line);
        /* A new definition may have the same decorator as the next old one. */
        const bool may_be_added = !is_kept || is_decorator(line);
        const size_t end = may_be_added ? skip_addition(&comparison, place) : place;
        if (end > place) {
            place = end;
            continue;
        }
        if (!is_kept)
            return false;
        kept++;
        place++;
    }
    return kept == old.count;
}
