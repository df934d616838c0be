/* Strings and bytes. A Buf grows in its pool and always has a NUL after its last byte. */
#pragma once

#include "base/pool.h"

#include <stdarg.h>

typedef struct {
    Pool *pool;
    char *data;
    size_t size;
    size_t capacity;
} Buf;

Buf buf_new(Pool *pool);
void buf_add(Buf *buf, const void *bytes, size_t size);
void buf_puts(Buf *buf, const char *text);
PRINTF_LIKE(2, 3) void buf_printf(Buf *buf, const char *format, ...);
PRINTF_LIKE(2, 0) void buf_vprintf(Buf *buf, const char *format, va_list arguments);
/* Room for `size` more bytes. Fill some of it, then call buf_set_size. */
char *buf_reserve(Buf *buf, size_t size);
void buf_set_size(Buf *buf, size_t size);

PRINTF_LIKE(2, 3) char *pool_printf(Pool *pool, const char *format, ...);
/* A copy of the bytes, with a NUL after them. */
char *pool_copy(Pool *pool, const void *bytes, size_t size);

/* Whether two strings are equal. */
bool same(const char *left, const char *right);
bool starts_with(const char *text, const char *prefix);
