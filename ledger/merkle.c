#include "ledger/merkle.h"

Merkle merkle_new(Pool *pool) {
    return (Merkle){.pool = pool, .hasher = hasher_new(pool)};
}

/* A node is hashed after the byte 1 and a leaf after 0, so neither can pass for the other. */
static RawDigest join(const Merkle *tree, const RawDigest halves[static 2]) {
    hasher_add(tree->hasher, "\1", 1);
    hasher_add(tree->hasher, halves, 2 * sizeof *halves);
    return hasher_finish_raw(tree->hasher);
}

void merkle_add(Merkle *tree, const void *bytes, size_t size) {
    hasher_add(tree->hasher, "\0", 1);
    hasher_add(tree->hasher, bytes, size);
    VEC_PUSH(tree->pool, &tree->levels[0], hasher_finish_raw(tree->hasher));
    /* A level whose count has become even has a new pair, which makes a node of the next level. */
    for (RawDigests *level = tree->levels; level->count % 2 == 0; level++)
        VEC_PUSH(tree->pool, level + 1, join(tree, &level->items[level->count - 2]));
}

/* The largest power of two below `count`. */
static size_t left_share(size_t count) {
    size_t share = 1;
    while (2 * share < count)
        share *= 2;
    return share;
}

static RawDigest subtree(const Merkle *tree, size_t start, size_t count) {
    const bool is_power_of_two = (count & (count - 1)) == 0;
    if (is_power_of_two) {
        const int level = __builtin_ctzl(count);
        return tree->levels[level].items[start >> level];
    }
    const size_t left = left_share(count);
    return join(tree, (const RawDigest[]){subtree(tree, start, left),
                                          subtree(tree, start + left, count - left)});
}

RawDigest merkle_root(const Merkle *tree, size_t count) {
    return subtree(tree, 0, count);
}

static void add_path(const Merkle *tree, size_t start, size_t count, size_t place,
                     RawDigests *path) {
    if (count == 1)
        return;
    const size_t left = left_share(count);
    const size_t right = count - left;
    if (place < start + left) {
        add_path(tree, start, left, place, path);
        VEC_PUSH(tree->pool, path, subtree(tree, start + left, right));
    } else {
        add_path(tree, start + left, right, place, path);
        VEC_PUSH(tree->pool, path, subtree(tree, start, left));
    }
}

RawDigests merkle_path(const Merkle *tree, size_t place) {
    RawDigests path = {0};
    add_path(tree, 0, tree->levels[0].count, place, &path);
    return path;
}
