/* Lists the files of a workspace that is a commit. Its trees are parsed here, from objects whose
 * hashes have been checked, so the commit's ID vouches for every byte, including those of
 * submodules and Git LFS files. */
#pragma once

#include "examiner/source/source_spec.h"
#include "policy/project.h"

MUST_CHECK bool commit_list(Pool *pool, const Project *project, Source source, const Tree **tree,
                            Error *error);
