/* The Merkle tree of RFC 6962, section 2.1. */
#pragma once

#include "base/digest.h"

typedef VEC(RawDigest) RawDigests;

RawDigest merkle_leaf(Hasher *hasher, const void *bytes, size_t size);
/* There is at least one leaf. */
RawDigest merkle_root(Hasher *hasher, const RawDigest *leaves, size_t count);
/* The audit path of one leaf, from its sibling up. */
RawDigests merkle_path(Pool *pool, const RawDigests *leaves, size_t place);
