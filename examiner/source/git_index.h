/* Finds which files of a folder git tracks, and so would ship. We parse the index ourselves, since
 * a gate takes snapshots on machines that have neither git nor cells. */
#pragma once

#include "base/file.h"

/* Lists the tracked files and submodules at or below each of `places`. Both `places` and `files`
 * are relative to the folder `top`. A place that lies in no repository has no tracked files. */
MUST_CHECK bool git_index_find_tracked(Pool *pool, const char *top, const Strings *places,
                                       Strings *files, Error *error);
