/* A workspace that is an archive: a tar, plain or compressed with gzip or zstd, or a zip. */
#pragma once

#include "base/tree.h"

MUST_CHECK bool packed_list(Pool *pool, const char *path, const char *cache, const Tree **tree,
                            Error *error);
