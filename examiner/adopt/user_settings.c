#include "examiner/adopt/user_settings.h"

#include "base/file.h"

#include <string.h>

#define BLANKS " \t\r"

const char *settings_text(Pool *pool, const char *path) {
    Error unreadable;
    Buf text;
    if (!file_read(pool, path, 4 * MIB, &text, &unreadable))
        return "";
    return starts_with(text.data, "\xef\xbb\xbf") ? text.data + 3 : text.data;
}

/* The words of a value, without its comment, its quotes, a list's brackets and spare blanks. A
 * quote within a word stays. It may be part of a password, and an address that was cut there would
 * reveal the password's first half. */
static const char *plain_words(Pool *pool, const char *text) {
    char *copy = pool_printf(pool, "%s", text + strspn(text, BLANKS));
    const bool is_list = *copy == '[' || *copy == ']' || *copy == '"' || *copy == '\'';
    char open_quote = '\0';
    for (char *at = copy; *at; at++) {
        const bool starts_word = at == copy || at[-1] == ' ';
        const bool opens = !open_quote && starts_word && strchr("\"'", *at);
        const bool is_quote = opens || *at == open_quote;
        if (opens)
            open_quote = *at;
        else if (is_quote)
            open_quote = '\0';

        const bool is_quoted = open_quote != '\0';
        const bool starts_comment = strchr("#;", *at) && at > copy && starts_word;
        if (starts_comment && !is_quoted) {
            *at = '\0';
            break;
        }
        const bool is_punctuation = is_list && !is_quoted && strchr("[],", *at);
        if (is_quote || is_punctuation || strchr(BLANKS, *at))
            *at = ' ';
    }
    const Strings words = strings_split(pool, copy, ' ');
    return strings_join(pool, &words, " ");
}

/* pip and TOML continue a value on indented lines that have no key. */
static bool continues_value(const char *line) {
    const char *start = line + strspn(line, BLANKS);
    const char *after_key = start + strcspn(start, BLANKS "=/\"'");
    return start > line && after_key[strspn(after_key, BLANKS)] != '=';
}

static Setting read_pair(Pool *pool, const char *section, const char *line) {
    size_t length = strcspn(line, BLANKS "=");
    const char *value = line + length + strspn(line + length, BLANKS);
    if (*value == '=')
        value++;
    if (length > 0 && line[length - 1] == ':')
        length--;
    return (Setting){.section = section,
                     .key = pool_copy(pool, line, length),
                     .value = plain_words(pool, value)};
}

Settings settings_read(Pool *pool, const char *path) {
    const Strings lines = strings_split(pool, settings_text(pool, path), '\n');
    const char *section = "";
    Settings settings = {0};
    Buf value = {0}; /* of the last setting */
    EACH (line, lines) {
        const char *start = *line + strspn(*line, BLANKS);
        if (*start == '\0' || strchr("#;]", *start))
            continue;
        if (*start == '[') {
            section = plain_words(pool, start);
        } else if (settings.count > 0 && continues_value(*line)) {
            if (value.size > 0)
                buf_puts(&value, " ");
            buf_puts(&value, plain_words(pool, start));
            settings.items[settings.count - 1].value = value.data;
        } else {
            const Setting setting = read_pair(pool, section, start);
            VEC_PUSH(pool, &settings, setting);
            value = buf_new(pool);
            buf_puts(&value, setting.value);
        }
    }
    return settings;
}

Settings settings_read_all(Pool *pool, const char *const *paths, size_t count) {
    Settings all = {0};
    for (size_t i = 0; i < count; i++) {
        const Settings settings = settings_read(pool, paths[i]);
        EACH (setting, settings)
            VEC_PUSH(pool, &all, *setting);
    }
    return all;
}

char *settings_underscored(Pool *pool, const char *key) {
    char *copy = pool_printf(pool, "%s", key);
    for (char *at = copy; *at; at++)
        if (*at == '-')
            *at = '_';
    return copy;
}

const char *settings_get(const Settings *settings, const char *section, const char *key) {
    const char *value = NULL;
    EACH (setting, *settings)
        if (same(setting->key, key) && (!section || same(setting->section, section)))
            value = setting->value;
    return value;
}
