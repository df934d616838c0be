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
void *map_get(const Map *map, const char *key);
void map_put(Pool *pool, Map *map, const char *key, void *value);
/* The value at `key`. If there is none, adds `size` zeroed bytes under a copy of the key. */
void *map_slot(Pool *pool, Map *map, const char *key, size_t size);
/* For a Map used as a set: adds a copy of the key, and tells whether it was new. */
bool map_add(Pool *pool, Map *map, const char *key);

/* FNV-1a, which is not a cryptographic hash. */
uint64_t map_hash(const char *key);
