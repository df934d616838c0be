/* What an agent says that it has spent, in the file $WARRANT_USAGE. */
#pragma once

#include "base/json.h"

typedef struct {
    bool is_malformed;
    bool has_tokens;
    bool has_cost;
    uint64_t tokens;
    uint64_t cost; /* millionths of a dollar */
} Usage;

/* The file's `data` is NULL if the agent wrote none. */
Usage usage_read(const Buf *file);
json_t *usage_json(const Usage *usage);
