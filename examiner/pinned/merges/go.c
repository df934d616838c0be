/* Merges go.mod. The runner comes with the toolchain, and a checksum fixes each library's version.
 * So only `ignore` is pinned, and a `replace` that would put other code in the place of a library
 * of assertions. */
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/merges/merge.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

/* `block` is the verb of the block that the line is in, or NULL. */
static Statement directive_of(Pool *pool, const char *block, const char *line,
                              const Strings *words) {
    const char *verb = block ? block : words->items[0];
    const char *module = words->items[0];
    if (!block && words->count > 1)
        module = words->items[1];

    const char *whole = pool_printf(pool, "%s %s", block ? block : "", line_trimmed(pool, line));
    Statement statement = {.text = pool_printf(pool, "%s\n", line_trimmed(pool, whole))};
    const bool replaces_runner = same(verb, "replace") && name_among(module, GO_RUNNERS);
    if (same(verb, "ignore") || replaces_runner)
        statement.setting = module;
    return statement;
}

/* Each directive of a block becomes a line of its own, with the block's verb. */
static bool read_directives(Pool *pool, const Buf *text, Statements *statements) {
    Strings lines = {0};
    const char *block = NULL;
    if (!lines_split(pool, text, &lines))
        return false;

    EACH (line, lines) {
        const char *code = line_before(pool, *line, "//");
        const Strings words = line_words(pool, code, " \t\"`(),");
        /* An escape could spell any name. */
        if (strchr(code, '\\'))
            return false;

        const bool opens = strchr(code, '(') != NULL;
        const bool closes = strchr(code, ')') != NULL;
        if (opens || closes) {
            const size_t expected_words = opens ? 1 : 0;
            if (words.count != expected_words)
                return false;
            block = closes ? NULL : words.items[0];
        } else if (words.count > 0) {
            VEC_PUSH(pool, statements, directive_of(pool, block, *line, &words));
        }
    }
    return !block;
}

bool merge_go_mod(Merge *merge) {
    Statements own = {0};
    Statements pinned = {0};
    if (!read_directives(merge->pool, &merge->own, &own))
        return false;
    if (!read_directives(merge->pool, &merge->pinned, &pinned))
        return false;
    return merge_statements(merge, &own, &pinned);
}
