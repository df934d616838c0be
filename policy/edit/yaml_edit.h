/* Adding to a YAML file without touching what its author wrote: layout, comments and line ends. */
#pragma once

#include "policy/yaml.h"

/* The item of a list, in both of YAML's styles. */
typedef struct {
    const char *flow;
    Strings lines; /* without the dash and the indentation; none if `flow` does for both */
} YamlItem;

/* Appends the item to the list under a top-level key of `text`, which must be valid YAML. A missing
 * list is made, and a single value becomes a list. `file` names the text in errors. */
MUST_CHECK bool yaml_append(Pool *pool, const char *file, const Buf *text, const char *key,
                            const YamlItem *item, Buf *edited, Error *error);

/* A text as a value, in quotes if it needs them. */
const char *yaml_spell(Pool *pool, const char *text);
const char *yaml_spell_list(Pool *pool, const Strings *texts);
/* The node as YAML on one line, with its aliases written out. */
const char *yaml_spell_node(Pool *pool, const Node *node);
/* A mapping with the keys of both, and the values of `upper` where it has them. */
const Node *yaml_overlay(Pool *pool, const Node *lower, const Node *upper);
