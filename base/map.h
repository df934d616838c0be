/* A map from strings to pointers. A zeroed Map is empty. Keys are not copied. */
#pragma once

#include "base/pool.h"

typedef struct {
    const char *key;
    void *value;
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count;
    size_t capacity;
} Map;

/* NULL if the key is absent. */
void *map_get(const Map *index, const char *key);
void map_put(Pool *pool, Map *index, const char *key, void *value);
/* For an Map used as a set: adds a copy of the key, and tells whether it was new. */
bool map_add(Pool *pool, Map *index, const char *key);

/* FNV-1a. It spreads well, and proves nothing. */
uint64_t map_hash(const char *key);
