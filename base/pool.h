/* Ownership of memory, and of anything else that has to be given back.
 *
 * Everything is allocated from a pool and lives until the pool's scope ends. A function that
 * returns something takes the caller's pool; one that needs room to work declares its own with
 * SCOPED_POOL. Allocation does not fail: without memory the process ends with status 2. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((uint64_t)1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

typedef struct PoolBlock PoolBlock;
typedef struct {
    PoolBlock *newest;
} Pool;

#define SCOPED_POOL(name)                                                                          \
    __attribute__((cleanup(pool_release))) Pool name##_storage = {0};                              \
    Pool *const name = &name##_storage

#define POOL_NEW(pool, type) ((type *)pool_alloc(pool, 1, sizeof(type)))

/* Zeroed room for `count` items. */
__attribute__((returns_nonnull)) void *pool_alloc(Pool *pool, size_t count, size_t size);
/* Grows `old`, which is NULL or from this pool. The added room is not zeroed. */
__attribute__((returns_nonnull)) void *pool_resize(Pool *pool, void *old, size_t count,
                                                   size_t size);
/* Calls `release(thing)` when the pool ends. Such calls are made newest first. */
void pool_defer(Pool *pool, void (*release)(void *), void *thing);
void pool_release(Pool *pool);

/* Ends the process with status 2, for what no caller could repair. */
_Noreturn void die(const char *why);
