/* Selectors name sets of checks, in a gate and after --select. */
#pragma once

#include "base/map.h"
#include "policy/checks.h"
#include "policy/yaml_schema.h"

#define SELECTOR_FORMS "all, public, holdout, tag:NAME or id:ID"

bool selector_is_valid(const char *selector);
ReadValue read_selectors; /* Strings, at least one */

/* For a builder, "id:" and "tag:" must not reveal which names the hidden checks have. */
typedef enum { SELECT_AMONG_ALL, SELECT_NAMING_ONLY_VISIBLE } SelectScope;

typedef struct {
    bool *chosen;          /* one for each check */
    const char *unmatched; /* the first selector that matches no check, or NULL */
} Selection;

Selection selector_apply(Pool *pool, const Strings *selectors, const Checks *checks,
                         SelectScope scope);
