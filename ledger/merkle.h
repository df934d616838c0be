/* The Merkle tree of RFC 6962, section 2.1. Every full subtree is kept, so that the root of the
 * first N leaves is cheap for any N. */
#pragma once

#include "base/digest.h"

typedef VEC(RawDigest) RawDigests;

typedef struct {
    Pool *pool;
    Hasher *hasher;
    RawDigests levels[64]; /* the leaves, their pairs, and so on */
} Merkle;

Merkle merkle_new(Pool *pool);
void merkle_add(Merkle *tree, const void *bytes, size_t size);
/* Of the first `count` leaves, of which there is at least one. */
RawDigest merkle_root(const Merkle *tree, size_t count);
/* The audit path of one leaf, from its sibling up. */
RawDigests merkle_path(const Merkle *tree, size_t place);
