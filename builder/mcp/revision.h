/* The revisions of MCP, and the differences between them that matter here. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *name;
    bool has_batches;
    bool has_annotations;
    bool has_structure; /* structuredContent */
    bool is_stateless;  /* no handshake: each request names its revision */
} Revision;

/* NULL if it is unknown. */
const Revision *revision_find(const char *name);
/* What `initialize` answers to a client that asks for `name`. */
const Revision *revision_agree(const char *name);
json_t *revision_names(void);
