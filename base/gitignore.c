#include "base/gitignore.h"

#include "base/buf.h"
#include "base/path.h"

#include <fnmatch.h>
#include <string.h>

static const char *const DEFAULTS[] = {"__pycache__",  ".pytest_cache", ".mypy_cache",
                                       ".ruff_cache",  ".venv",         "venv",
                                       "node_modules", ".DS_Store"};

static void add_rule(Pool *pool, Ignore *ignore, const char *pattern) {
    IgnoreRule rule = {.takes_back = pattern[0] == '!'};
    const char *text = pattern + rule.takes_back;
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ' && (length < 2 || text[length - 2] != '\\'))
        length--;
    rule.folders_only = length > 0 && text[length - 1] == '/';
    length -= rule.folders_only;
    if (length == 0 || pattern[0] == '#')
        return;
    rule.anchored = memchr(text, '/', length) != NULL;
    rule.segments = strings_split(pool, pool_copy(pool, text, length), '/');
    if (rule.segments.count == 0)
        return;
    /* A final double star stands for what is inside a folder, not for the folder. */
    if (rule.anchored && same(rule.segments.items[rule.segments.count - 1], "**"))
        VEC_PUSH(pool, &rule.segments, "*");
    VEC_PUSH(pool, ignore, rule);
}

Ignore ignore_compile(Pool *pool, const Strings *patterns) {
    Ignore ignore = {0};
    for (size_t i = 0; i < LENGTH(DEFAULTS); i++)
        add_rule(pool, &ignore, DEFAULTS[i]);
    EACH (pattern, *patterns)
        add_rule(pool, &ignore, *pattern);
    return ignore;
}

Ignore ignore_compile_bare(Pool *pool, const Strings *patterns) {
    Ignore ignore = {0};
    EACH (pattern, *patterns)
        add_rule(pool, &ignore, *pattern);
    return ignore;
}

/* Only the latest double star is ever retried, so no path can make this slow. */
static bool segments_match(const Strings *pattern, const Strings *names) {
    size_t at = 0;
    size_t retry_at = 0;
    size_t retry_name = SIZE_MAX;
    for (size_t name = 0; name < names->count;) {
        if (at < pattern->count && same(pattern->items[at], "**")) {
            retry_at = ++at;
            retry_name = name;
        } else if (at < pattern->count && fnmatch(pattern->items[at], names->items[name], 0) == 0) {
            at++;
            name++;
        } else if (retry_name != SIZE_MAX) {
            at = retry_at;
            name = ++retry_name;
        } else {
            return false;
        }
    }
    return at == pattern->count;
}

bool ignore_is_version_control(const char *name) {
    return same(name, ".git") || same(name, ".hg") || same(name, ".svn");
}

bool ignore_matches(const Ignore *ignore, const char *path, bool is_folder) {
    SCOPED_POOL(local);
    const char *name = path_name(path);
    Strings names = {0};
    if (ignore_is_version_control(name))
        return true;
    for (size_t i = ignore->count; i-- > 0;) {
        const IgnoreRule *rule = &ignore->items[i];
        if (rule->folders_only && !is_folder)
            continue;
        if (rule->anchored && names.count == 0)
            names = strings_split(local, path, '/');
        if (rule->anchored ? segments_match(&rule->segments, &names)
                           : fnmatch(rule->segments.items[0], name, 0) == 0)
            return !rule->takes_back;
    }
    return false;
}

bool ignore_selects(const Ignore *ignore, const char *path) {
    SCOPED_POOL(local);
    const Strings names = strings_split(local, path, '/');
    for (size_t i = ignore->count; i-- > 0;) {
        const IgnoreRule *rule = &ignore->items[i];
        for (Strings above = names; above.count > 0; above.count--)
            if (!(above.count < names.count ? rule->files_only : rule->folders_only) &&
                (rule->anchored
                     ? segments_match(&rule->segments, &above)
                     : fnmatch(rule->segments.items[0], above.items[above.count - 1], 0) == 0))
                return !rule->takes_back;
    }
    return false;
}

Ignore ignore_compile_typed(Pool *pool, const Strings *patterns) {
    Strings plain = {0};
    EACH (pattern, *patterns)
        VEC_PUSH(pool, &plain,
                 same(*pattern, ".") || same(*pattern, "./")
                     ? "*"
                     : *pattern + starts_with(*pattern, "./"));
    return ignore_compile_bare(pool, &plain);
}
