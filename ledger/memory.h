/* What this machine remembers of a ledger, outside it. A chain cannot show by itself that its end
 * was cut off, or that it was replaced whole. */
#pragma once

#include "base/json.h"

typedef struct {
    uint64_t count; /* 0 if nothing is remembered */
    Digest first;
    Digest head;
} Memory;

MUST_CHECK bool memory_recall(const char *home, const char *ledger, Memory *memory, Error *error);
MUST_CHECK bool memory_keep(const char *home, const char *ledger, const Memory *memory,
                            Error *error);
json_t *memory_json(const Memory *memory);
