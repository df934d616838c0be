/* The tag that a snapshot's commit has in cells, so that `git describe` gives a version. */
#pragma once

#include "base/file_tree.h"
#include "policy/project.h"

/* The name of the nearest tag at or below the tree's commit, or a folder's HEAD. NULL if there is
 * none, or git cannot tell. The builder can name tags, so it is no more to be trusted than a file.
 */
const char *tag_find(Pool *pool, const Project *project, const Tree *tree, bool is_bare);
