/* Lists the files of a workspace, whether it is a folder, an archive or a commit. This is the first
 * step towards a snapshot. */
#pragma once

#include "examiner/source/source_spec.h"
#include "policy/project.h"

MUST_CHECK bool source_list(Pool *pool, const Project *project, Source source, const Tree **tree,
                            Error *error);
