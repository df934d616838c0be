/* Searches what a step of setup has written for its secrets. The builder's code would read one
 * there in any check, and the cache would keep it. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Fails if a file's bytes, its path or a link's target holds one, as it is or in base64. `secrets`
 * are NAME=value. */
MUST_CHECK bool secret_scan_refuse(const char *folder, const Strings *secrets, Error *error);
