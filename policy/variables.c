#include "policy/variables.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define IN_EVERY_CELL "HOME LANG LOGNAME PATH TMPDIR USER WARRANT_WORKSPACE"
#define IN_A_CHECK " WARRANT_CHECK_DIR WARRANT_CHECK_ID WARRANT_SHARED"

/* A stretch of a value: a variable, or else plain text. */
typedef struct {
    const char *name; /* NULL for text; empty for a ${ that holds no plain name */
    const char *text; /* for a variable, as it was written */
    const char *rest;
} Piece;

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isdigit((unsigned char)text[0]) ? 0 : length;
}

static Piece piece_of(Pool *pool, const char *name, const char *text, size_t length) {
    return (Piece){.name = name, .text = pool_copy(pool, text, length), .rest = text + length};
}

static Piece next_piece(Pool *pool, const char *text) {
    if (text[0] != '$')
        return piece_of(pool, NULL, text, strcspn(text, "$"));
    if (text[1] == '$')
        return (Piece){.text = "$", .rest = text + 2};
    if (text[1] == '{') {
        const size_t length = name_length(text + 2);
        if (text[2 + length] != '}')
            return piece_of(pool, "", text, 2);
        return piece_of(pool, pool_copy(pool, text + 2, length), text, length + 3);
    }
    const size_t length = name_length(text + 1);
    if (length == 0)
        return piece_of(pool, NULL, text, 1);
    return piece_of(pool, pool_copy(pool, text + 1, length), text, length + 1);
}

const char *variables_expand(Pool *pool, const char *text) {
    Buf expanded = buf_new(pool);
    while (*text) {
        const Piece piece = next_piece(pool, text);
        const char *value = piece.name ? getenv(piece.name) : NULL;
        buf_puts(&expanded, value ? value : piece.text);
        text = piece.rest;
    }
    return expanded.data;
}

const char *variables_literal(Pool *pool, const char *text) {
    Buf literal = buf_new(pool);
    for (; *text; text++) {
        if (*text == '$')
            buf_puts(&literal, "$");
        buf_add(&literal, text, 1);
    }
    return literal.data;
}

static Strings names_of(Pool *pool, const Strings *env) {
    Strings names = {0};
    EACH (variable, *env)
        VEC_PUSH(pool, &names, pool_copy(pool, *variable, strcspn(*variable, "=")));
    return names;
}

/* `siblings` are the names that the same `env` sets. A value may not use those, since an `env` is
 * kept sorted and the order in which it was written is lost. */
static bool check_value(const char *name, const char *value, const Strings *known,
                        const Strings *siblings, Error *error) {
    SCOPED_POOL(local);
    while (*value) {
        const Piece piece = next_piece(local, value);
        value = piece.rest;
        if (!piece.name)
            continue;
        if (*piece.name == '\0')
            error_set(error, "env: %s: only $NAME and ${NAME} are expanded", name);
        else if (!same(piece.name, name) && strings_has(siblings, piece.name))
            error_set(error, "env: %s: %s is set in the same env; write its value out", name,
                      piece.text);
        else if (!strings_has(known, piece.name))
            error_set(error, "env: %s: a cell has no %s; here it has %s", name, piece.text,
                      strings_join(local, known, ", "));
        else
            continue;
        return FAIL_ADVISING(error, "Write $$ for a dollar. Your own variables reach a cell only "
                                    "as secrets, or by builder.variables.");
    }
    return true;
}

static bool check_env(const Strings *env, const char *known_names, Error *error) {
    SCOPED_POOL(local);
    const Strings known = strings_split(local, known_names, ' ');
    const Strings names = names_of(local, env);
    for (size_t i = 0; i < names.count; i++) {
        const char *value = env->items[i] + strlen(names.items[i]) + 1;
        if (!check_value(names.items[i], value, &known, &names, error))
            return false;
    }
    return true;
}

static bool add_env_line(const Policy *policy, const Node *section, Error *error) {
    return FAIL_WITHIN(error, "%s:%zu", policy->file, yaml_member(section, "env")->line);
}

bool variables_check(const Baseline *baseline, Error *error) {
    SCOPED_POOL(local);
    const Policy *policy = &baseline->policy;
    const Steps *steps = &policy->sandbox.setup;
    if (!check_env(&policy->sandbox.env, IN_EVERY_CELL, error))
        return add_env_line(policy, yaml_member(policy->source, "sandbox"), error);

    /* Every other `env` may use the variables that the sandbox's sets. */
    const Strings given = names_of(local, &policy->sandbox.env);
    Buf known = buf_new(local);
    buf_puts(&known, IN_EVERY_CELL);
    EACH (name, given)
        buf_printf(&known, " %s", *name);
    for (size_t i = 0; i < steps->count; i++)
        if (!check_env(&steps->items[i].env, known.data, error))
            return add_env_line(policy, schema_item(yaml_member(policy->source, "setup"), i),
                                error);
    if (!check_env(&policy->builder.env, known.data, error))
        return add_env_line(policy, yaml_member(policy->source, "builder"), error);

    buf_puts(&known, IN_A_CHECK);
    EACH (check, baseline->checks)
        if (!check_env(&check->env, known.data, error))
            return FAIL_WITHIN(error, "%s:%zu", check->manifest, check->line);
    return true;
}
