#include "policy/yaml_source.h"

#include "base/text.h"

#include <string.h>

enum { BYTE_ORDER_MARK = 0xfeff };

/* libyaml tells the encoding, and has checked the bytes. A surrogate pair is one character. */
static size_t decode(const YamlSource *source, uint32_t *character) {
    const char *bytes = source->text->data + source->at;
    const size_t left = source->text->size - source->at;
    if (source->encoding != YAML_UTF16LE_ENCODING && source->encoding != YAML_UTF16BE_ENCODING)
        return text_decode(bytes, left, character);
    if (left < 2)
        return 0;
    const size_t high = source->encoding == YAML_UTF16LE_ENCODING;
    *character = (uint32_t)(unsigned char)bytes[high] << 8 | (unsigned char)bytes[1 - high];
    const bool starts_pair = *character >= 0xd800 && *character < 0xdc00;
    return starts_pair && left >= 4 ? 4 : 2;
}

static void skip_if(YamlSource *source, uint32_t wanted) {
    uint32_t character = 0;
    const size_t length = decode(source, &character);
    if (character == wanted)
        source->at += length;
}

YamlSource yaml_source_open(const Buf *text, yaml_encoding_t encoding) {
    YamlSource source = {.text = text, .encoding = encoding};
    skip_if(&source, BYTE_ORDER_MARK);
    return source;
}

static bool is_line_end(uint32_t character) {
    const bool is_unicode_break = character == 0x85 || character == 0x2028 || character == 0x2029;
    return character == '\n' || character == '\r' || is_unicode_break;
}

uint32_t yaml_source_next(YamlSource *source) {
    uint32_t character = 0;
    source->at += decode(source, &character);
    source->column++;
    if (character == '\r')
        skip_if(source, '\n');
    if (!is_line_end(character))
        return character;
    source->line++;
    source->column = 0;
    return '\n';
}

static bool is_before(const YamlSource *source, yaml_mark_t mark) {
    return source->line < mark.line || (source->line == mark.line && source->column < mark.column);
}

static bool is_blank(uint32_t character) {
    return character == ' ' || character == '\t' || character == '\n';
}

/* Reads what follows a backslash in double quotes. Returns a space for an escaped blank, and 0 for
 * an escaped line end, which YAML removes together with the blanks after it. */
static uint32_t read_escape(YamlSource *source) {
    const uint32_t letter = yaml_source_next(source);
    if (letter == 'n' || letter == 't')
        return ' ';
    if (letter != '\n')
        return letter;
    for (YamlSource ahead = *source; is_blank(yaml_source_next(&ahead));)
        *source = ahead;
    return 0;
}

/* The line of each word of the scalar. The words of its anchor or header come first. A line
 * that goes on after a backslash counts as one. */
static LineStarts words_in_source(Pool *pool, YamlSource *source, const yaml_event_t *event) {
    const yaml_scalar_style_t style = event->data.scalar.style;
    const bool has_escapes = style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    yaml_mark_t end = event->end_mark;
    /* Stop before a closing quote. */
    if (has_escapes || style == YAML_SINGLE_QUOTED_SCALAR_STYLE)
        end.column--;
    LineStarts words = {0};
    bool in_word = false;
    while (is_before(source, event->start_mark) && yaml_source_next(source) != 0)
        continue;
    for (size_t line = source->line + 1; is_before(source, end);) {
        uint32_t character = yaml_source_next(source);
        if (character == 0)
            break;
        if (character == '\n')
            line = source->line + 1;
        if (has_escapes && character == '\\')
            character = read_escape(source);
        if (character == 0)
            continue;
        if (!in_word && !is_blank(character))
            VEC_PUSH(pool, &words, (LineStart){.line = line});
        in_word = !is_blank(character);
    }
    return words;
}

/* YAML changes only the blanks between a scalar's words, so the words of the value pair up with
 * those of the source. We pair them from the end, since the source may start with an anchor. */
LineStarts yaml_source_lines(Pool *pool, YamlSource *source, const yaml_event_t *event) {
    SCOPED_POOL(local);
    LineStarts starts = {0};
    if (event->start_mark.line == event->end_mark.line)
        return starts;
    const LineStarts words = words_in_source(local, source, event);
    const unsigned char *value = event->data.scalar.value;
    size_t unmatched = words.count;
    size_t at = event->data.scalar.length;
    while (at > 0 && unmatched > 0) {
        at--;
        const bool starts_word = !is_blank(value[at]) && (at == 0 || is_blank(value[at - 1]));
        if (starts_word) {
            unmatched--;
            words.items[unmatched].offset = at;
        }
    }

    size_t line = event->start_mark.line + 1;
    for (size_t i = unmatched; i < words.count; i++) {
        if (words.items[i].line > line)
            VEC_PUSH(pool, &starts, words.items[i]);
        line = words.items[i].line;
    }
    return starts;
}
