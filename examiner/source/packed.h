/* A workspace that is an archive: a tar, plain or compressed with gzip or zstd, or a zip. */
#pragma once

#include "base/tree.h"

MUST_CHECK bool packed_list(Pool *pool, const char *path, const char *cache, uint64_t most_bytes,
                            const Tree **tree, Error *error);
