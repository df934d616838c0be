/* A workspace that is a commit. Its trees are parsed here, from objects that are known to be right,
 * so the commit's ID vouches for every byte, those of submodules and LFS files too. */
#pragma once

#include "examiner/source/source.h"

MUST_CHECK bool commit_list(Pool *pool, const Project *project, Source source, const Tree **tree,
                            Error *error);
