/* Which files of a folder git tracks, and would ship. The index is read here, since a gate takes
 * snapshots on machines that have neither git nor cells. */
#pragma once

#include "base/file.h"

/* Gives the tracked files and submodules at or below each of `places`. All are relative to the
 * folder `top`. A place that lies in no repository has none. */
MUST_CHECK bool tracked_find(Pool *pool, const char *top, const Strings *places, Strings *files,
                             Error *error);
