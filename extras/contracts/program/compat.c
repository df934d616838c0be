#include "extras/contracts/program/compat.h"

#include "extras/contracts/lib/format/command.h"
#include "extras/contracts/lib/format/conditions.h"
#include "extras/contracts/lib/format/glob.h"

#include <string.h>

typedef bool Covers(const char *outer, const char *inner);

typedef struct {
    const char *scheme;
    const char *host;
    const char *port; /* with its colon, or empty */
    const char *rest;
} Address;

/* A host alone stands for all its paths: over HTTPS, or with a port over either scheme. */
static Address cut_address(Pool *pool, const char *pattern) {
    const size_t head = strcspn(pattern, ":/?");
    const bool has_scheme = starts_with(pattern + head, "://");
    const char *host = has_scheme ? pattern + head + strlen("://") : pattern;
    const char *rest = host + strcspn(host, "/?");
    const char *last = *host == '[' ? host + strcspn(host, "]/?") : host;
    const char *port = last + strcspn(last, ":/?");
    Address address = {.scheme = "https",
                       .host = pool_copy(pool, host, (size_t)(port - host)),
                       .port = pool_copy(pool, port, (size_t)(rest - port)),
                       .rest = *rest ? rest : "/*"};

    const bool is_everything = same(pattern, "*");
    if (has_scheme)
        address.scheme = pool_copy(pool, pattern, head);
    else if (port < rest || is_everything)
        address.scheme = "*";
    if (is_everything)
        address.port = ":*";
    return address;
}

/* In a network pattern only the star is a wildcard, and "?" starts the query. */
static bool part_covers(const char *outer, const char *inner) {
    if (same(outer, inner) || same(outer, "*"))
        return true;
    const bool would_be_misread = strpbrk(outer, "?[") || strpbrk(inner, "?[");
    return !would_be_misread && glob_covers(outer, inner);
}

/* Part by part, since a star in the host must not stand for a piece of the path. */
static bool address_covers(const char *outer, const char *inner) {
    SCOPED_POOL(local);
    const Address wide = cut_address(local, outer);
    const Address narrow = cut_address(local, inner);
    const bool covers_origin = part_covers(wide.scheme, narrow.scheme) &&
                               part_covers(wide.host, narrow.host) &&
                               part_covers(wide.port, narrow.port);
    if (!covers_origin)
        return false;
    if (same(wide.rest, "/*"))
        return true;
    return !same(narrow.rest, "/*") && part_covers(wide.rest, narrow.rest);
}

static bool command_covers(const char *outer, const char *inner) {
    SCOPED_POOL(local);
    const char *literal = glob_literal(local, inner);
    if (literal && command_is_compound(literal) && !glob_literal(local, outer))
        return false;
    return glob_covers(outer, inner);
}

static void compare_patterns(Pool *pool, const char *key, Covers *covers, const Strings *inner,
                             const Strings *outer, Excesses *excesses) {
    EACH (pattern, *inner) {
        bool is_covered = false;
        EACH (wider, *outer)
            is_covered = is_covered || covers(*wider, *pattern);
        if (!is_covered)
            VEC_PUSH(pool, excesses,
                     (Excess){pool_printf(pool, "effects.authorized.%s", key),
                              pool_printf(pool, "no outer pattern is known to cover `%s`",
                                          value_clip(pool, *pattern))});
    }
}

static void compare_effects(Pool *pool, const Contract *inner, const Contract *outer,
                            Excesses *excesses) {
    const struct {
        const char *key;
        Covers *covers;
        const Strings *inner;
        const Strings *outer;
    } lists[] = {
        {"tools", glob_covers, &inner->tools, &outer->tools},
        {"network", address_covers, &inner->network, &outer->network},
        {"state_writes", glob_covers, &inner->state_writes, &outer->state_writes},
        {"filesystem.read", glob_covers, &inner->read, &outer->read},
        {"filesystem.write", glob_covers, &inner->write, &outer->write},
        {"shell.commands", command_covers, &inner->commands, &outer->commands},
    };
    if (!inner->limits_effects)
        VEC_PUSH(pool, excesses,
                 (Excess){"effects.authorized", "is absent, which allows everything"});
    for (size_t i = 0; i < LENGTH(lists); i++)
        compare_patterns(pool, lists[i].key, lists[i].covers, lists[i].inner, lists[i].outer,
                         excesses);
}

static void compare_budget(Pool *pool, const BudgetKind *kind, const Contract *inner,
                           const Contract *outer, Excesses *excesses) {
    const uint64_t wanted = budget_amount(&inner->budgets, kind);
    const uint64_t limit = budget_amount(&outer->budgets, kind);
    if (limit == 0 || (wanted > 0 && wanted <= limit))
        return;
    VEC_PUSH(pool, excesses,
             (Excess){pool_printf(pool, "resources.budgets.%s", kind->key),
                      pool_printf(pool, "is %s; the outer limit is %s",
                                  wanted ? budget_spell(pool, kind, wanted) : "absent",
                                  budget_spell(pool, kind, limit))});
}

/* An outer condition that only warns may be left out, unless it names a check: it then blocks a run
 * that lacks the evidence of that check. */
static bool is_upheld(const Condition *wanted, const Side *inner) {
    EACH (condition, inner->conditions)
        if (same(condition->text, wanted->text) && (condition->is_blocking || !wanted->is_blocking))
            return true;
    return !wanted->is_blocking && wanted->expression.checks.count == 0;
}

static void compare_side(Pool *pool, const char *schema_key, const char *conditions_key,
                         const Side *inner, const Side *outer, Excesses *excesses) {
    if (outer->schema && !value_equal(inner->schema, outer->schema))
        VEC_PUSH(pool, excesses, (Excess){schema_key, "is not the same as the outer schema"});
    EACH (wanted, outer->conditions)
        if (!is_upheld(wanted, inner))
            VEC_PUSH(pool, excesses,
                     (Excess){conditions_key,
                              pool_printf(pool, "none is `%s`%s", value_clip(pool, wanted->text),
                                          wanted->is_blocking ? " and blocks" : "")});
}

Excesses compat_excesses(Pool *pool, const Contract *inner, const Contract *outer) {
    Excesses excesses = {0};
    if (outer->limits_effects)
        compare_effects(pool, inner, outer, &excesses);
    for (size_t i = 0; i < BUDGET_KIND_COUNT; i++)
        compare_budget(pool, &BUDGET_KINDS[i], inner, outer, &excesses);
    compare_side(pool, "inputs.schema", "inputs.preconditions", &inner->conditions->before,
                 &outer->conditions->before, &excesses);
    compare_side(pool, "outputs.schema", "contract.postconditions", &inner->conditions->after,
                 &outer->conditions->after, &excesses);
    return excesses;
}
