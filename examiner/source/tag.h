/* The tag that a snapshot's commit has in cells, so that `git describe` gives a version. */
#pragma once

#include "base/file_tree.h"
#include "policy/project.h"

/* The nearest tag at or before the tree's commit, or before HEAD if the tree is a folder. NULL if
 * there is none, or if git cannot tell. The builder can make tags, so trust the name no more than
 * any of the builder's files. */
const char *tag_find(Pool *pool, const Project *project, const Tree *tree, bool is_bare);
