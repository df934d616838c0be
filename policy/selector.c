#include "policy/selector.h"

#include <string.h>

bool selector_is_valid(const char *selector) {
    if (starts_with(selector, "tag:") || starts_with(selector, "id:"))
        return is_identifier(strchr(selector, ':') + 1);
    return same(selector, "all") || same(selector, "public") || same(selector, "holdout");
}

/* If `selector` is among the wanted ones, marks it as matched and returns true. */
static bool note_match(const Map *wanted, const char *selector) {
    bool *matched = map_get(wanted, selector);
    if (matched)
        *matched = true;
    return matched != NULL;
}

static bool is_chosen(const Map *wanted, const CheckLabel *label, SelectScope scope) {
    SCOPED_POOL(local);

    /* No short cut: every selector that matches the check must be marked. */
    bool chosen = note_match(wanted, "all");
    chosen |= note_match(wanted, visibility_name(label->hidden));
    if (label->hidden && scope == SELECT_NAMING_ONLY_VISIBLE)
        return chosen;
    chosen |= note_match(wanted, pool_printf(local, "id:%s", label->id));
    EACH (tag, label->tags)
        chosen |= note_match(wanted, pool_printf(local, "tag:%s", *tag));
    return chosen;
}

Selection selector_apply(Pool *pool, const Strings *selectors, const Checks *checks,
                         SelectScope scope) {
    SCOPED_POOL(local);
    Map wanted = {0};
    EACH (selector, *selectors)
        map_put(local, &wanted, *selector, POOL_NEW(local, bool));

    Selection selection = {.chosen = pool_alloc(pool, checks->count, sizeof(bool))};
    for (size_t i = 0; i < checks->count; i++)
        selection.chosen[i] = is_chosen(&wanted, &checks->items[i].label, scope);
    EACH (selector, *selectors)
        if (!selection.unmatched && !*(const bool *)map_get(&wanted, *selector))
            selection.unmatched = *selector;
    return selection;
}

bool read_selectors(const Reader *reader, const char *key, const Node *node, void *slot) {
    const Strings *selectors = slot;
    if (!read_texts(reader, key, node, slot))
        return false;
    if (selectors->count == 0)
        return REFUSE(reader, node, "%s selects nothing; leave it out, or name some", key);
    EACH (selector, *selectors)
        if (!selector_is_valid(*selector))
            return REFUSE(reader, node, "\"%s\" is not a selector; use " SELECTOR_FORMS, *selector);
    return true;
}
