/* Searches what a step of setup has written for the step's secrets. If one were left there, the
 * builder's code could read it in any check, and the cache would keep it. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Fails if a file's bytes, its path or a link's target holds a secret, as it is or in base64.
 * `secrets` are NAME=value. */
MUST_CHECK bool secret_scan_refuse(const char *folder, const Strings *secrets, Error *error);
