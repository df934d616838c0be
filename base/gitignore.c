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

    /* As in git, trailing spaces are dropped unless a backslash quotes them. */
    while (length > 0 && text[length - 1] == ' ' && (length < 2 || text[length - 2] != '\\'))
        length--;
    rule.folders_only = length > 0 && text[length - 1] == '/';
    if (rule.folders_only)
        length--;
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

/* On a mismatch, the latest double star takes one more name and matching resumes after it. Earlier
 * ones are never retried, so no path can make this slow. */
static bool segments_match(const Strings *pattern, const Strings *names) {
    size_t at = 0;
    size_t retry_at = 0;
    size_t retry_name = SIZE_MAX;
    for (size_t name = 0; name < names->count;) {
        if (at < pattern->count && same(pattern->items[at], "**")) {
            at++;
            retry_at = at;
            retry_name = name;
        } else if (at < pattern->count && fnmatch(pattern->items[at], names->items[name], 0) == 0) {
            at++;
            name++;
        } else if (retry_name != SIZE_MAX) {
            at = retry_at;
            retry_name++;
            name = retry_name;
        } else {
            return false;
        }
    }
    return at == pattern->count;
}

/* `names` are the parts of a path, and `last_name` is the last of them. */
static bool rule_matches(const IgnoreRule *rule, const Strings *names, const char *last_name) {
    if (rule->anchored)
        return segments_match(&rule->segments, names);
    return fnmatch(rule->segments.items[0], last_name, 0) == 0;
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
        /* Only anchored rules need the path split, and most rules are not anchored. */
        if (rule->anchored && names.count == 0)
            names = strings_split(local, path, '/');
        if (rule_matches(rule, &names, name))
            return !rule->takes_back;
    }
    return false;
}

bool ignore_selects(const Ignore *ignore, const char *path) {
    SCOPED_POOL(local);
    const Strings names = strings_split(local, path, '/');
    for (size_t i = ignore->count; i-- > 0;) {
        const IgnoreRule *rule = &ignore->items[i];
        /* Try the file itself, and then each folder above it. */
        for (Strings prefix = names; prefix.count > 0; prefix.count--) {
            const bool is_folder = prefix.count < names.count;
            const bool is_wrong_kind = is_folder ? rule->files_only : rule->folders_only;
            if (!is_wrong_kind && rule_matches(rule, &prefix, prefix.items[prefix.count - 1]))
                return !rule->takes_back;
        }
    }
    return false;
}

static const char *without_leading_dot(const char *pattern) {
    if (same(pattern, ".") || same(pattern, "./"))
        return "*";
    /* The slash stays, and anchors the pattern at the top. */
    if (starts_with(pattern, "./"))
        return pattern + 1;
    return pattern;
}

Ignore ignore_compile_typed(Pool *pool, const Strings *patterns) {
    Strings plain = {0};
    EACH (pattern, *patterns)
        VEC_PUSH(pool, &plain, without_leading_dot(*pattern));
    return ignore_compile_bare(pool, &plain);
}
