/* Which URLs a list of patterns allows. A pattern is a URL with wildcards, as a contract writes one
 * ("https://api.example.com/v1/..."), or a host alone, with or without a port. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Fails, with the cause, if this is no pattern. */
MUST_CHECK bool hosts_check_pattern(const char *pattern, Error *error);
bool hosts_allow_url(const Strings *patterns, const char *url);
