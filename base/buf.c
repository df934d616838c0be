#include "base/buf.h"

#include <stdio.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

Buf buf_new(Pool *pool) {
    return (Buf){
        .pool = pool, .data = pool_alloc(pool, FIRST_CAPACITY, 1), .capacity = FIRST_CAPACITY};
}

char *buf_reserve(Buf *buf, size_t size) {
    if (size >= SIZE_MAX / 2 - buf->size)
        die("out of memory");
    const size_t needed = buf->size + size + 1; /* with the NUL */
    if (needed > buf->capacity) {
        buf->capacity = needed > 2 * buf->capacity ? needed : 2 * buf->capacity;
        buf->data = pool_resize(buf->pool, buf->data, buf->capacity, 1);
    }
    return buf->data + buf->size;
}

void buf_set_size(Buf *buf, size_t size) {
    buf->size = size;
    buf->data[size] = '\0';
}

void buf_add(Buf *buf, const void *bytes, size_t size) {
    if (size == 0)
        return;
    memcpy(buf_reserve(buf, size), bytes, size);
    buf_set_size(buf, buf->size + size);
}

void buf_puts(Buf *buf, const char *text) {
    buf_add(buf, text, strlen(text));
}

void buf_vprintf(Buf *buf, const char *format, va_list arguments) {
    /* Most texts fit the room that is there. If not, the first try tells how much is needed. */
    va_list again;
    va_copy(again, arguments);
    const size_t room = buf->capacity - buf->size;
    int size = vsnprintf(buf->data + buf->size, room, format, arguments);
    if (size >= 0 && (size_t)size >= room)
        size = vsnprintf(buf_reserve(buf, (size_t)size), (size_t)size + 1, format, again);
    va_end(again);
    if (size < 0)
        die("a text is too long to format");
    buf_set_size(buf, buf->size + (size_t)size);
}

void buf_printf(Buf *buf, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(buf, format, arguments);
    va_end(arguments);
}

char *pool_printf(Pool *pool, const char *format, ...) {
    Buf text = buf_new(pool);
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

char *pool_copy(Pool *pool, const void *bytes, size_t size) {
    char *copy = pool_alloc(pool, size + 1, 1);
    memcpy(copy, bytes, size);
    return copy;
}

bool same(const char *left, const char *right) {
    return strcmp(left, right) == 0;
}

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
