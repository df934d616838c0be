#include "examiner/tokens/cursor.h"

#include <ctype.h>
#include <string.h>

SourceCursor cursor_start(const Language *language, const Buf *text) {
    SourceCursor cursor = {
        .language = language, .text = text->data, .at = text->data, .end = text->data + text->size};
    cursor_take(&cursor, BYTE_ORDER_MARK);
    return cursor;
}

bool byte_among(char byte, const char *set) {
    return byte && strchr(set, byte);
}

bool byte_in_name(char byte) {
    return (unsigned char)byte >= 0x80 || isalnum((unsigned char)byte) || byte == '_';
}

void cursor_skip(SourceCursor *cursor, size_t count) {
    const size_t left = (size_t)(cursor->end - cursor->at);
    cursor->at += count < left ? count : left;
}

bool cursor_take(SourceCursor *cursor, const char *text) {
    if (*cursor->at != *text || !starts_with(cursor->at, text))
        return false;
    cursor->at += strlen(text);
    return true;
}

size_t sign_length(const char *at) {
    static const char SIGNS[] = "== != <= >= && || ++ -- += -= *= /= %= &= |= ^= << >> ** // -> => "
                                "<- :: := .. ?. ?? <> === !== <=> <<= >>= >>> **= //= &&= ||= "
                                "?\?= ... ..= ->* >>>=";
    size_t length = 1;
    while (byte_among(at[length], "=&|+-<>*/:.?") && word_among(at, length + 1, SIGNS))
        length++;
    return length;
}
