/* A node of a parsed YAML document. yaml.h makes them. */
#pragma once

#include "base/vec.h"

typedef enum { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;
typedef struct {
    const Node *key; /* NULL in a list */
    const Node *value;
} NodeItem;

/* Where a line of the file starts in a value that runs over several. */
typedef struct {
    size_t offset; /* of the line's first word, in the value's text */
    size_t line;
} LineStart;

typedef VEC(LineStart) LineStarts;

struct Node {
    NodeKind kind;
    size_t line;
    const char *text; /* as written, for NODE_NULL too */
    bool is_quoted;   /* or marked as text in another way: a block, or the tag !!str */
    LineStarts lines; /* those after `line` that are not blank */
    VEC(NodeItem) children;
};
