#include "examiner/pinned/formats/lines.h"

#include <string.h>

#define BLANKS " \t\r\n"

const char *without_byte_order_mark(const char *text) {
    static const char MARK[] = "\xef\xbb\xbf";
    if (starts_with(text, MARK))
        return text + strlen(MARK);
    return text;
}

const char *line_trimmed(Pool *pool, const char *text) {
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    return pool_copy(pool, text, length);
}

bool lines_split(Pool *pool, const Buf *text, Strings *lines) {
    /* Python ends a line at each of these too. */
    static const char *const ODD_ENDS[] = {
        "\r", "\v", "\f", "\x1c", "\x1d", "\x1e", "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"};
    if (strlen(text->data) != text->size)
        return false;

    for (const char *at = without_byte_order_mark(text->data); *at;) {
        const size_t length = strcspn(at, "\n");
        const bool has_return = length > 0 && at[length - 1] == '\r';
        const char *line = pool_copy(pool, at, length - has_return);
        const bool is_page_break = same(line, "\f");
        for (size_t i = 0; i < LENGTH(ODD_ENDS); i++)
            if (strstr(line, ODD_ENDS[i]) && !is_page_break)
                return false;
        VEC_PUSH(pool, lines, line);
        at += length + (at[length] == '\n');
    }
    return true;
}

Strings lines_continued(Pool *pool, const Strings *lines) {
    Strings joined = {0};
    for (size_t i = 0; i < lines->count; i++) {
        Buf line = buf_new(pool);
        buf_puts(&line, lines->items[i]);
        while (i + 1 < lines->count && line.size > 0 && line.data[line.size - 1] == '\\') {
            i++;
            buf_printf(&line, "\n%s", lines->items[i]);
        }
        VEC_PUSH(pool, &joined, line.data);
    }
    return joined;
}

const char *line_before(Pool *pool, const char *line, const char *mark) {
    const char *found = strstr(line, mark);
    if (!found)
        return line;
    return pool_copy(pool, line, (size_t)(found - line));
}

const char *after_quoted_string(const char *at) {
    const char quote = *at;
    for (at++; *at; at++) {
        if (*at == quote)
            return at + 1;
        if (*at == '\\' && at[1])
            at++;
    }
    return NULL;
}

Strings line_words(Pool *pool, const char *text, const char *separators) {
    Strings words = {0};
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        VEC_PUSH(pool, &words, pool_copy(pool, text, length));
        text += length;
    }
    return words;
}
