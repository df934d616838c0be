#include "base/map.h"

#include "base/buf.h"

#include <string.h>

enum { FIRST_CAPACITY = 16 };

uint64_t map_hash(const char *key) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 0x100000001b3;
    return hash ^ (hash >> 32);
}

/* The slot that has the key, or else the empty one where it belongs. The capacity is a power of
 * two, and the map is never more than half full. */
static MapSlot *find_slot(const Map *map, const char *key) {
    size_t at = map_hash(key) & (map->capacity - 1);
    while (map->slots[at].key && !same(map->slots[at].key, key))
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

void *map_get(const Map *map, const char *key) {
    return map->slots ? find_slot(map, key)->value : NULL;
}

static void grow(Pool *pool, Map *map) {
    const Map old = *map;
    map->capacity = old.slots ? 2 * old.capacity : FIRST_CAPACITY;
    map->slots = pool_alloc(pool, map->capacity, sizeof(MapSlot));
    for (size_t i = 0; old.slots && i < old.capacity; i++)
        if (old.slots[i].key)
            *find_slot(map, old.slots[i].key) = old.slots[i];
}

void map_put(Pool *pool, Map *map, const char *key, void *value) {
    if (!map->slots || 2 * map->count >= map->capacity)
        grow(pool, map);
    MapSlot *slot = find_slot(map, key);
    if (!slot->key)
        map->count++;
    *slot = (MapSlot){.key = key, .value = value};
}

bool map_add(Pool *pool, Map *map, const char *key) {
    if (map_get(map, key))
        return false;
    char *copy = pool_copy(pool, key, strlen(key));
    map_put(pool, map, copy, copy);
    return true;
}

void *map_slot(Pool *pool, Map *map, const char *key, size_t size) {
    void *value = map_get(map, key);
    if (!value) {
        value = pool_alloc(pool, 1, size);
        map_put(pool, map, pool_printf(pool, "%s", key), value);
    }
    return value;
}
