#include "policy/intent/inner_labels.h"

#include "base/buf.h"

#include <ctype.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define ID_BYTES CAPITALS "abcdefghijklmnopqrstuvwxyz" DIGITS "-_."

static const char *const OPENINGS[] = {"(", "[", "{", "<", "（", "【", NULL};
static const char *const CLOSINGS[] = {")", "]", "}", ">", "）", "】", NULL};
static const char *const COLONS[] = {":", "：", NULL};
static const char *const DASHES[] = {"- ", "– ", "— ", NULL};

/* The length of the mark that `at` starts with; else 0. */
static size_t mark_at(const char *at, const char *const *marks) {
    for (; *marks; marks++)
        if (starts_with(at, *marks))
            return strlen(*marks);
    return 0;
}

static bool has_mark_before(const char *line, const char *at, const char *const *marks) {
    for (; *marks; marks++) {
        const size_t length = strlen(*marks);
        if ((size_t)(at - line) >= length && starts_with(at - length, *marks))
            return true;
    }
    return false;
}

/* Reads these bytes as a whole ID. The form is LABEL_NONE if they are not one. */
static Label read_id(Pool *pool, const char *start, size_t length) {
    const Label label = label_read(pool, pool_printf(pool, "%.*s: It holds.", (int)length, start));
    if (label.form != LABEL_COLON || strlen(label.id) != length)
        return (Label){0};
    return label;
}

/* Unlike strcspn, it reads no more than `most` bytes. A search to the end of the line from each of
 * its words would take quadratic time. */
static size_t length_before(const char *text, size_t most, const char *wanted) {
    size_t length = 0;
    while (length < most && text[length] != '\0' && !strchr(wanted, text[length]))
        length++;
    return length;
}

static bool has_digit(const char *word, size_t length) {
    return length_before(word, length, DIGITS) < length;
}

/* `end` follows the ID. A remark may come before the bracket closes: "(G2, must):". */
static bool is_before_colon(const char *end, bool is_bracketed) {
    enum { LONGEST_REMARK = 400 };
    if (is_bracketed && *end == ',')
        end += length_before(end, LONGEST_REMARK, ")]");
    end += mark_at(end, CLOSINGS);
    if (*end == ' ')
        end++;
    return mark_at(end, COLONS) > 0;
}

static bool is_spelled_as_title(const Label *label, char opening) {
    const char *hyphen = strrchr(label->id, '-');
    if (label->spelling != SPELLING_OPEN)
        return label->spelling == SPELLING_ID;
    /* "(A4):" and "(PROJ-123):" name a thing and a ticket. */
    if (hyphen)
        return strlen(hyphen) <= strlen("-99");
    return opening == '[' && strlen(label->family) == 1;
}

static void add_if_set_off(Pool *pool, const char *line, const char *start, size_t length,
                           InnerLabels *found) {
    static const char *const LEADS[] = {": ", "#", "- ", "– ", "— ", NULL};
    const char *end = start + length;
    const bool is_bracketed = has_mark_before(line, start, OPENINGS);
    const bool has_colon = is_before_colon(end, is_bracketed);
    const bool is_tag = is_bracketed && mark_at(end, CLOSINGS) > 0;
    const bool is_before_dash = *end == ' ' && mark_at(end + 1, DASHES) > 0;
    if (!has_colon && !is_tag && !is_before_dash && !has_mark_before(line, start, LEADS))
        return;

    const Label label = read_id(pool, start, length);
    if (label.form == LABEL_NONE || (label.spelling == SPELLING_NAME && !has_colon))
        return;
    if (label.spelling == SPELLING_MISTYPED && !(is_tag && has_colon))
        return;
    const bool is_title = is_tag && has_colon && is_spelled_as_title(&label, start[-1]);
    VEC_PUSH(pool, found,
             (InnerLabel){
                 .label = label, .written = start, .has_colon = has_colon, .is_title = is_title});
}

/* Text that is quoted or struck through only mentions an ID. Returns what follows such text, or
 * NULL if `at` does not start any. */
static const char *after_quotation(const char *at) {
    const char *mark = starts_with(at, "~~") ? "~~" : "\"";
    if (!starts_with(at, mark))
        return NULL;
    const char *closing = strstr(at + strlen(mark), mark);
    if (!closing)
        return NULL;
    return closing + strlen(mark);
}

InnerLabels inner_labels_find(Pool *pool, const char *line) {
    InnerLabels found = {0};
    for (const char *at = line; *at;) {
        const char *after = after_quotation(at);
        const size_t word = strspn(at, ID_BYTES);
        size_t length = word;
        while (length > 0 && !isalnum((unsigned char)at[length - 1]))
            length--;
        if (at > line && has_digit(at, length))
            add_if_set_off(pool, line, at, length, &found);
        if (after)
            at = after;
        else if (word > 0)
            at += word;
        else
            at++;
    }
    return found;
}

Label inner_label_at_start(Pool *pool, const char *line) {
    const size_t head = strspn(line, CAPITALS "-");
    const bool has_gap = line[head] == ' ' || line[head] == '#';
    const char *number = line + head + has_gap;
    const size_t digits = strspn(number, DIGITS);
    const char *rest = number + digits;
    const char *signs = has_gap ? ":" : ";,/.-";
    const bool has_sign = *rest != '\0' && strchr(signs, *rest);
    if (head == 0 || digits == 0 || !has_sign)
        return (Label){0};

    const char *text = rest + 1;
    if (*text == ' ')
        text++;
    if (!isalpha((unsigned char)*text))
        return (Label){0};

    const char *id = pool_printf(pool, "%.*s%.*s", (int)head, line, (int)digits, number);
    Label label = read_id(pool, id, strlen(id));
    if (label.form == LABEL_NONE || label.spelling == SPELLING_NAME)
        return (Label){0};
    label.form = LABEL_SUBJECT;
    label.rest = text;
    return label;
}
