/* go.mod. The runner is the toolchain's, and a library's version is fixed by its checksum, so only
 * what would put other code in the place of a library of assertions is pinned. */
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/merges/merge.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

/* A directive of a block is written out on a line of its own. */
static bool read_directives(Pool *pool, const Buf *text, Statements *statements) {
    Strings lines = {0};
    const char *block = NULL;
    if (!lines_split(pool, text, &lines))
        return false;
    EACH (line, lines) {
        const char *comment = strstr(*line, "//");
        const char *code = comment ? pool_copy(pool, *line, (size_t)(comment - *line)) : *line;
        const Strings words = line_words(pool, code, " \t\"`(),");
        if (strchr(code, '\\'))
            return false;
        if (strchr(code, '(') || strchr(code, ')')) {
            if (words.count != (strchr(code, '(') ? 1 : 0))
                return false;
            block = strchr(code, ')') ? NULL : words.items[0];
            continue;
        }
        if (words.count == 0)
            continue;
        const char *verb = block ? block : words.items[0];
        const char *module = words.items[block || words.count == 1 ? 0 : 1];
        const bool is_setting =
            name_among(verb, "ignore") || (same(verb, "replace") && name_among(module, GO_RUNNERS));
        const char *whole =
            pool_printf(pool, "%s %s", block ? block : "", line_trimmed(pool, *line));
        VEC_PUSH(pool, statements,
                 (Statement){pool_printf(pool, "%s\n", line_trimmed(pool, whole)),
                             is_setting ? module : NULL});
    }
    return !block;
}

bool merge_go_mod(Merge *merge) {
    Statements own = {0};
    Statements pinned = {0};
    if (!read_directives(merge->pool, &merge->own, &own) ||
        !read_directives(merge->pool, &merge->pinned, &pinned))
        return false;
    return merge_statements(merge, &own, &pinned);
}
