/* `warrant build`: runs an agent once, or with --until again and again until a gate grants. */
#pragma once

#include "builder/build_types.h"

/* If it fails, `build` still has the runs that were made. */
MUST_CHECK bool build_run(Pool *pool, const BuildOptions *options, Build *build, Error *error);
