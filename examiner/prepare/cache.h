/* Empties the cache of unpacked snapshots and of setup's results. */
#pragma once

#include "base/error.h"

/* Removes every folder that no run is using, and counts them. */
MUST_CHECK bool cache_clear(const char *cache, size_t *removed, Error *error);
