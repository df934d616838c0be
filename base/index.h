/* A map from strings to pointers. A zeroed Index is empty. Keys are not copied. */
#pragma once

#include "base/pool.h"

typedef struct {
    const char *key;
    void *value;
} IndexSlot;

typedef struct {
    IndexSlot *slots;
    size_t count;
    size_t capacity;
} Index;

/* NULL if the key is absent. */
void *index_get(const Index *index, const char *key);
void index_put(Pool *pool, Index *index, const char *key, void *value);
/* For an Index used as a set: adds a copy of the key, and tells whether it was new. */
bool index_add(Pool *pool, Index *index, const char *key);

/* FNV-1a. It spreads well, and proves nothing. */
uint64_t index_hash(const char *key);
