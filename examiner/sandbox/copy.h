/* A real copy of a folder, where an overlay cannot serve. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Copies folders, files and links into `to`, over whatever is there, with the modes and times that
 * build tools go by. Follows no link below either top. `owner` is as unpack.h takes it. */
MUST_CHECK bool copy_tree(const char *from, const char *to, uid_t owner, uint64_t most_bytes,
                          Error *error);
