#include "ledger/merkle.h"

RawDigest merkle_leaf(Hasher *hasher, const void *bytes, size_t size) {
    hasher_add(hasher, "\0", 1);
    hasher_add(hasher, bytes, size);
    return hasher_finish_raw(hasher);
}

/* The largest power of two below `count`. */
static size_t left_share(size_t count) {
    size_t share = 1;
    while (2 * share < count)
        share *= 2;
    return share;
}

RawDigest merkle_root(Hasher *hasher, const RawDigest *leaves, size_t count) {
    if (count == 1)
        return leaves[0];
    const size_t left = left_share(count);
    const RawDigest halves[] = {merkle_root(hasher, leaves, left),
                                merkle_root(hasher, leaves + left, count - left)};
    hasher_add(hasher, "\1", 1);
    hasher_add(hasher, halves, sizeof halves);
    return hasher_finish_raw(hasher);
}

static void add_path(Pool *pool, Hasher *hasher, const RawDigest *leaves, size_t count,
                     size_t place, RawDigests *path) {
    if (count == 1)
        return;
    const size_t left = left_share(count);
    if (place < left)
        add_path(pool, hasher, leaves, left, place, path);
    else
        add_path(pool, hasher, leaves + left, count - left, place - left, path);
    VEC_PUSH(pool, path,
             place < left ? merkle_root(hasher, leaves + left, count - left)
                          : merkle_root(hasher, leaves, left));
}

RawDigests merkle_path(Pool *pool, const RawDigests *leaves, size_t place) {
    RawDigests path = {0};
    add_path(pool, hasher_new(pool), leaves->items, leaves->count, place, &path);
    return path;
}
