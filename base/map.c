#include "base/map.h"

#include "base/buf.h"

#include <string.h>

uint64_t map_hash(const char *key) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 0x100000001b3;
    return hash ^ (hash >> 32);
}

static MapSlot *find_slot(const Map *index, const char *key) {
    size_t at = map_hash(key) & (index->capacity - 1);
    while (index->slots[at].key && !same(index->slots[at].key, key))
        at = (at + 1) & (index->capacity - 1);
    return &index->slots[at];
}

void *map_get(const Map *index, const char *key) {
    return index->slots ? find_slot(index, key)->value : NULL;
}

static void grow(Pool *pool, Map *index) {
    const Map old = *index;
    index->capacity = old.slots ? 2 * old.capacity : 16;
    index->slots = pool_alloc(pool, index->capacity, sizeof(MapSlot));
    for (size_t i = 0; old.slots && i < old.capacity; i++)
        if (old.slots[i].key)
            *find_slot(index, old.slots[i].key) = old.slots[i];
}

void map_put(Pool *pool, Map *index, const char *key, void *value) {
    if (!index->slots || 2 * index->count >= index->capacity)
        grow(pool, index);
    MapSlot *slot = find_slot(index, key);
    if (!slot->key)
        index->count++;
    *slot = (MapSlot){key, value};
}

bool map_add(Pool *pool, Map *index, const char *key) {
    if (map_get(index, key))
        return false;
    char *copy = pool_copy(pool, key, strlen(key));
    map_put(pool, index, copy, copy);
    return true;
}
