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
/* Reads every file of the tree. The listing belongs to the pool. */
MUST_CHECK bool listing_of_tree(Pool *pool, const Tree *tree, json_t **listing, Error *error);
