/* Typed lists that grow in a pool. A zeroed list is empty. Pushing moves the items. */
#pragma once

#include "base/pool.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define VEC_PUSH(pool, vec, ...)                                                                   \
    ((vec)->items =                                                                                \
         vec_make_room(pool, (vec)->items, (vec)->count, &(vec)->capacity, sizeof(*(vec)->items)), \
     (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

/* Runs the next statement with `item` pointing at each item in turn. */
#define EACH(item, vec)                                                                            \
    for (__typeof__(*(vec).items) *(item) = (vec).items;                                           \
         (item) && (item) < (vec).items + (vec).count; (item)++)

#define VEC_SORT(vec, compare) vec_sort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)

__attribute__((returns_nonnull)) void *vec_make_room(Pool *pool, void *items, size_t count,
                                                     size_t *capacity, size_t size);
void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

typedef VEC(const char *) Strings;

bool strings_has(const Strings *list, const char *text);
void strings_sort(Strings *list);
const char *strings_join(Pool *pool, const Strings *list, const char *between);
/* The items and a final NULL, as `execve` takes them. */
char **strings_terminated(Pool *pool, const Strings *list);
/* The parts of `text` between separators; empty ones are dropped. */
Strings strings_split(Pool *pool, const char *text, char separator);
