/* Path names. Only path_resolve and path_crosses look at the disk. */
#pragma once

#include "base/error.h"

/* `path` if it is absolute, else `folder/path`. */
const char *path_join(Pool *pool, const char *folder, const char *path);
const char *path_parent(Pool *pool, const char *path);
const char *path_name(const char *path);
/* An absolute path without ".", ".." and repeated slashes, by its spelling alone. */
const char *path_normalize(Pool *pool, const char *path);
/* Whether `path` is `folder` or lies under it. Both are normalized. */
bool path_within(const char *path, const char *folder);
/* What follows `folder/` in a path that is within it. */
const char *path_below(const char *path, const char *folder);

/* The relative path that leads from the folder `from` to `to`. Both are normalized. */
const char *path_relative(Pool *pool, const char *from, const char *to);
/* Whether a relative path stays below its folder: it has no empty name, and no "." or "..". */
bool path_is_plain(const char *path);

/* The real path. Trailing parts that do not exist yet are kept as they are. */
MUST_CHECK bool path_resolve(Pool *pool, const char *path, const char **real, Error *error);
/* Whether following the absolute `path` looks up any name in the real folder `folder`, so that
 * whoever can write there decides where the path leads. */
bool path_crosses(const char *path, const char *folder);
