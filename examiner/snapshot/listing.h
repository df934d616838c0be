/* Each file of a tree by its path, with a text that differs whenever the file does. */
#pragma once

#include "base/file_tree.h"
#include "base/json.h"

/* `content` is ignored for a link. */
void listing_add(json_t *listing, const TreeFile *file, const Digest *content);
/* The paths, as they are encoded, at which two differ; sorted. Either may be NULL. */
Strings listing_differences(Pool *pool, json_t *old, json_t *new);
