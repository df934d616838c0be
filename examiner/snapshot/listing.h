/* A listing is a JSON object that maps each path of a tree to a text which changes whenever the
 * file does. */
#pragma once

#include "base/file_tree.h"
#include "base/json.h"

/* `content` is ignored for a link. */
void listing_add(json_t *listing, const TreeFile *file, const Digest *content);
/* The sorted paths at which two listings differ, still percent-encoded. Either listing may be NULL.
 */
Strings listing_differences(Pool *pool, json_t *old, json_t *new);
