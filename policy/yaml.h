/* One YAML document as a tree of nodes that remember their lines.
 *
 * Anchors, aliases and "<<" merges are resolved. Scalars stay text: what one means is decided by
 * the key it stands under (yaml_schema.h), so that "no" or "1.10" never changes type by accident.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "policy/yaml_node.h"

#define YAML_LARGEST_FILE (4 * MIB)
#define YAML_MOST_EXPANDED (64 * MIB)
enum { YAML_DEEPEST = 64, YAML_MOST_VALUES = 1000000 };

/* `file` names the text in errors. An empty document is NODE_NULL. */
MUST_CHECK bool yaml_parse(Pool *pool, const char *file, const Buf *text, const Node **root,
                           Error *error);
/* Also refuses a no-break space where a plain one was meant. Stored texts are not held to that. */
MUST_CHECK bool yaml_load(Pool *pool, const char *path, const Node **root, Error *error);
/* The value under `key`, or NULL. */
const Node *yaml_member(const Node *map, const char *key);
