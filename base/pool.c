#include "base/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Each allocation is a malloc of its own, so that sanitizers still see its bounds. */
struct PoolBlock {
    PoolBlock *older;
    PoolBlock *newer;
    void (*release)(void *);
    void *thing;
};

_Static_assert(sizeof(PoolBlock) % _Alignof(max_align_t) == 0, "the payload must be aligned");

_Noreturn void die(const char *why) {
    (void)fprintf(stderr, "warrant: %s\n", why);
    _exit(2);
}

static size_t block_size(size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total))
        die("out of memory");
    if (__builtin_add_overflow(total, sizeof(PoolBlock), &total))
        die("out of memory");
    return total;
}

static PoolBlock *add_block(Pool *pool, size_t size) {
    PoolBlock *block = calloc(1, size);
    if (!block)
        die("out of memory");
    block->older = pool->newest;
    if (block->older)
        block->older->newer = block;
    pool->newest = block;
    return block;
}

void *pool_alloc(Pool *pool, size_t count, size_t size) {
    return add_block(pool, block_size(count, size)) + 1;
}

void *pool_resize(Pool *pool, void *old, size_t count, size_t size) {
    if (!old)
        return pool_alloc(pool, count, size);
    PoolBlock *block = realloc((PoolBlock *)old - 1, block_size(count, size));
    if (!block)
        die("out of memory");

    /* The block may have moved, so its neighbours must point to it anew. */
    if (block->older)
        block->older->newer = block;
    if (block->newer)
        block->newer->older = block;
    else
        pool->newest = block;
    return block + 1;
}

void pool_defer(Pool *pool, void (*release)(void *), void *thing) {
    PoolBlock *block = add_block(pool, sizeof(PoolBlock));
    block->release = release;
    block->thing = thing;
}

void pool_release(Pool *pool) {
    while (pool->newest) {
        PoolBlock *block = pool->newest;
        pool->newest = block->older;
        if (pool->newest)
            pool->newest->newer = NULL;
        if (block->release)
            block->release(block->thing);
        free(block);
    }
}
