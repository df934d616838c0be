#include "policy/risk_keys.h"

#include "base/gitignore.h"
#include "base/text.h"

#include <string.h>

enum { MOST_CLASSES = 32, BOND_SECONDS = 7 * 24 * 3600 };

static bool read_amount(const Reader *reader, const char *key, const Node *node, void *slot) {
    const char *rest = "";
    return (node->kind == NODE_TEXT && text_number(node->text, MOST_AMOUNT, slot, &rest) &&
            *rest == '\0') ||
           REFUSE(reader, node, "%s must be a whole number from 0 to %d", key, MOST_AMOUNT);
}

/* One that matched nothing would switch off its class's demands. */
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
        if (starts_with(*pattern, "../") || starts_with(*pattern, "~/") ||
            strstr(*pattern, "/../") || **pattern == '#')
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
        if (!schema_read(reader, "a class of risk", item, FIELDS, &class) ||
            !schema_require_keys(reader, "class of risk", item,
                                 i + 1 == schema_item_count(node) ? "name" : "name paths") ||
            !check_patterns(reader, &class, i + 1 == schema_item_count(node)))
            return false;
        EACH (other, *classes)
            if (same(other->name, class.name))
                return REFUSE(reader, item, "there are two classes named %s", class.name);
        VEC_PUSH(reader->pool, classes, class);
    }
    return true;
}

json_t *risk_json(const RiskClasses *classes) {
    json_t *list = classes->count > 0 ? json_build("[]") : NULL;
    EACH (class, *classes)
        json_push(list,
                  json_build("{ss so so* sb so so}", "name", class->name, "paths",
                             json_strings(&class->paths), "checks",
                             class->selectors.count > 0 ? json_strings(&class->selectors) : NULL,
                             "signoff", class->signoff, "bond", json_count(class->bond), "expiry",
                             json_count(class->expiry)));
    return list;
}

/* A folder named "x.md" must not keep the files in it out of the highest class. */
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
        bool is_touched = paths->count == 0 && class == classes->items;
        for (size_t i = 0; i < paths->count; i++) {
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
