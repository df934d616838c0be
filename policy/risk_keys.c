#include "policy/risk_keys.h"

#include "base/gitignore.h"
#include "base/text.h"
#include "policy/selector.h"

#include <string.h>

enum { MOST_CLASSES = 32, BOND_SECONDS = 7 * 24 * 3600 };

static bool read_amount(const Reader *reader, const char *key, const Node *node, void *slot) {
    const char *rest = "";
    const bool is_number =
        node->kind == NODE_TEXT && text_number(node->text, MOST_AMOUNT, slot, &rest);
    if (!is_number || *rest != '\0')
        return REFUSE(reader, node, "%s must be a whole number from 0 to %d", key, MOST_AMOUNT);
    return true;
}

static bool can_never_match(const char *pattern) {
    const bool leaves_workspace =
        starts_with(pattern, "../") || starts_with(pattern, "~/") || strstr(pattern, "/../");
    const bool is_comment = pattern[0] == '#';
    return leaves_workspace || is_comment;
}

/* Refuses patterns that would match nothing, and so silently switch off their class's demands. */
static bool check_patterns(const Reader *reader, const RiskClass *class, bool is_highest) {
    if (class->paths.count == 0 && !is_highest)
        return REFUSE(reader, class->source, "the class %s has no paths", class->name);
    EACH (pattern, class->paths) {
        const char *comma = strchr(*pattern, ',');
        if (comma && (comma == *pattern || comma[-1] != '\\'))
            return REFUSE(reader, class->source,
                          "\"%s\" is taken as one pattern, with no {a,b}: list each by itself, or "
                          "write a name's comma as \\,",
                          *pattern);
        if (can_never_match(*pattern))
            return REFUSE(
                reader, class->source,
                "\"%s\" can match nothing: patterns start at the workspace, as in .gitignore",
                *pattern);
    }
    return true;
}

bool read_risk(const Reader *reader, const char *key, const Node *node, void *slot) {
    static const Field FIELDS[] = {{"name", read_identifier, offsetof(RiskClass, name)},
                                   {"paths", read_texts, offsetof(RiskClass, paths)},
                                   {"checks", read_selectors, offsetof(RiskClass, selectors)},
                                   {"signoff", read_flag, offsetof(RiskClass, signoff)},
                                   {"bond", read_amount, offsetof(RiskClass, bond)},
                                   {"expiry", read_seconds, offsetof(RiskClass, expiry)},
                                   {0}};
    RiskClasses *classes = slot;
    if (schema_item_count(node) > MOST_CLASSES)
        return REFUSE(reader, node, "%s is past the limit of %d classes", key, MOST_CLASSES);
    for (size_t i = 0; i < schema_item_count(node); i++) {
        const Node *item = schema_item(node, i);
        RiskClass class = {.expiry = BOND_SECONDS, .source = item};
        /* The highest class needs no paths: it takes all that no other class matches. */
        const bool is_highest = i + 1 == schema_item_count(node);
        if (!schema_read(reader, "a class of risk", item, FIELDS, &class))
            return false;
        if (!schema_require_keys(reader, "class of risk", item, is_highest ? "name" : "name paths"))
            return false;
        if (!check_patterns(reader, &class, is_highest))
            return false;
        EACH (other, *classes)
            if (same(other->name, class.name))
                return REFUSE(reader, item, "there are two classes named %s", class.name);
        VEC_PUSH(reader->pool, classes, class);
    }
    return true;
}

json_t *risk_json(const RiskClasses *classes) {
    if (classes->count == 0)
        return NULL;
    json_t *list = json_build("[]");
    EACH (class, *classes) {
        json_t *value = json_build("{}");
        json_put(value, "name", json_string(class->name));
        json_put(value, "paths", json_strings(&class->paths));
        if (class->selectors.count > 0)
            json_put(value, "checks", json_strings(&class->selectors));
        json_put(value, "signoff", json_boolean(class->signoff));
        json_put(value, "bond", json_count(class->bond));
        json_put(value, "expiry", json_count(class->expiry));
        json_push(list, value);
    }
    return list;
}

/* Compiles the patterns so that one like "*.md" matches only files. Otherwise a builder could keep
 * code out of the highest class by putting it in a folder named "x.md". */
static Ignore compile_strictly(Pool *pool, const Strings *patterns) {
    const Ignore ignore = ignore_compile_typed(pool, patterns);
    EACH (rule, ignore)
        rule->files_only = !rule->folders_only && !rule->takes_back &&
                           starts_with(rule->segments.items[rule->segments.count - 1], "*.");
    return ignore;
}

Strings risk_classify(Pool *pool, const RiskClasses *classes, const Strings *paths) {
    SCOPED_POOL(local);
    bool *is_classed = pool_alloc(local, paths->count, sizeof(bool));
    Strings names = {0};
    EACH (class, *classes) {
        const Ignore patterns = ignore_compile_typed(local, &class->paths);
        const Ignore strict = compile_strictly(local, &class->paths);
        const bool is_highest = class == &classes->items[classes->count - 1];
        /* A change of nothing is in the lowest class. */
        bool is_touched = paths->count == 0 && class == classes->items;
        for (size_t i = 0; i < paths->count; i++) {
            /* The highest class also takes every path that no lower class has matched strictly. */
            const bool is_in =
                ignore_selects(&patterns, paths->items[i]) || (is_highest && !is_classed[i]);
            is_classed[i] |= is_in && ignore_selects(&strict, paths->items[i]);
            is_touched |= is_in;
        }
        if (is_touched)
            VEC_PUSH(pool, &names, class->name);
    }
    return names;
}
