/* vite.config.* is a program whose member `test` configures Vitest. That member is put back as long
 * as the rest has gained no other way to set it, and no plug-in written in the project itself. */
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/merges/merge.h"
#include "examiner/pinned/name_list.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *start; /* of the object after "test:", or NULL */
    const char *end;
    const char *key;  /* where the key "test" starts */
    Strings doubtful; /* the tokens outside of the object that could bear on tests */
} Config;

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$';
}

/* NULL if a string or a comment is not closed. */
static const char *token_end(const char *at) {
    if (starts_with(at, "//"))
        return at + strcspn(at, "\r\n\xe2");
    if (starts_with(at, "/*")) {
        const char *close = strstr(at + 2, "*/");
        return close ? close + 2 : NULL;
    }

    if (strchr("\"'`", *at))
        return after_quoted_string(at);
    if (starts_with(at, "..."))
        return at + strlen("...");
    if (!is_word_byte(*at))
        return at + 1;

    while (is_word_byte(*at))
        at++;
    return at;
}

static bool is_doubtful(const char *token, const char *previous, const char *next) {
    if (starts_with(token, "//") || starts_with(token, "/*"))
        return false;

    const bool is_string = strchr("\"'`", *token) != NULL;
    const bool is_imported = name_among(previous, "from import require");
    if (is_string && is_imported)
        return token[1] == '.' || token[1] == '/';
    if (is_string)
        return mentions_tests(token) || name_among(token, "*chai* *assert* *expect* *\\\\* *${*");

    const bool ends_computed_key = same(token, "]") && strchr(":=(", *next);
    if (mentions_tests(token) || ends_computed_key)
        return true;

    /* A slash is listed because it may start a regular expression, in which a quote starts no
     * string. */
    return name_among(token,
                      "... / \\\\ Object Reflect JSON eval Function require mergeConfig root "
                      "config configResolved transform load resolveId VITEST");
}

static bool read_config(Pool *pool, const Buf *text, Config *config) {
    const char *previous = "";
    size_t depth = 0;
    if (strlen(text->data) != text->size)
        return false;

    for (const char *at = text->data + strspn(text->data, " \t\r\n"); *at;) {
        const char *end = token_end(at);
        if (!end)
            return false;
        const char *token = pool_copy(pool, at, (size_t)(end - at));
        const char *next = end + strspn(end, " \t\r\n");
        const char *value = *next == ':' ? next + 1 + strspn(next + 1, " \t\r\n") : "";
        if (!config->key && same(token, "test") && *value == '{') {
            config->key = at;
            config->start = value;
            next = value;
        } else if (config->start && !config->end) {
            if (same(token, "{"))
                depth++;
            else if (same(token, "}"))
                depth--;
            if (depth == 0)
                config->end = end;
        } else if (is_doubtful(token, previous, next)) {
            VEC_PUSH(pool, &config->doubtful, token);
        }
        /* In require("a"), the string's previous token must be "require". */
        if (!same(token, "("))
            previous = token;
        at = next;
    }
    return !config->start || config->end;
}

bool merge_vite_config(Merge *merge) {
    Pool *pool = merge->pool;
    Config own = {0};
    Config pinned = {0};

    /* Where Vitest is not used, the file is only the build's. */
    if (!map_get(merge->runner_packages, "vitest"))
        return merge_keep(merge);
    if (!read_config(pool, &merge->own, &own))
        return false;
    if (!read_config(pool, &merge->pinned, &pinned))
        return false;
    if (!same(strings_join(pool, &own.doubtful, " "), strings_join(pool, &pinned.doubtful, " ")))
        return false;

    /* The builder has removed the member, so there is no place to put it back. */
    if (!own.start && pinned.start)
        return false;
    if (!own.start)
        return merge_keep(merge);

    buf_add(&merge->out, merge->own.data, (size_t)(own.start - merge->own.data));
    if (pinned.start)
        buf_add(&merge->out, pinned.start, (size_t)(pinned.end - pinned.start));
    else
        buf_puts(&merge->out, "{}");
    buf_puts(&merge->out, own.end);
    return true;
}
