/* What a list of globs can match under one folder. Remember that a star crosses slashes. */
#pragma once

#include "base/vec.h"

typedef struct {
    bool any;      /* some path under the folder may match */
    bool all;      /* every path under it matches */
    bool anywhere; /* a path may match in each folder below it, at any depth */
    bool new_here; /* a wildcard may match a name in the folder itself */
} Reach;

/* "." is the workspace. */
Reach glob_reach(const Strings *patterns, const char *folder);
