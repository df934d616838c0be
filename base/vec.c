#include "base/vec.h"

#include "base/buf.h"

#include <stdlib.h>
#include <string.h>

void *vec_make_room(Pool *pool, void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity)
        return items;
    *capacity = count < 4 ? 4 : 2 * count;
    return pool_resize(pool, items, *capacity, size);
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, size, compare);
}

bool strings_has(const Strings *list, const char *text) {
    EACH (item, *list)
        if (same(*item, text))
            return true;
    return false;
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void strings_sort(Strings *list) {
    VEC_SORT(list, compare_strings);
}

const char *strings_join(Pool *pool, const Strings *list, const char *between) {
    Buf joined = buf_new(pool);
    EACH (item, *list)
        buf_printf(&joined, "%s%s", item == list->items ? "" : between, *item);
    return joined.data;
}

char **strings_terminated(Pool *pool, const Strings *list) {
    char **array = pool_alloc(pool, list->count + 1, sizeof(char *));
    for (size_t i = 0; i < list->count; i++)
        array[i] = pool_printf(pool, "%s", list->items[i]);
    return array;
}

Strings strings_split(Pool *pool, const char *text, char separator) {
    Strings parts = {0};
    while (*text) {
        const char *end = strchrnul(text, separator);
        if (end > text)
            VEC_PUSH(pool, &parts, pool_copy(pool, text, (size_t)(end - text)));
        text = *end ? end + 1 : end;
    }
    return parts;
}
