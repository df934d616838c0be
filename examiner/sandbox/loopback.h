/* The loopback interface, which is down in a new network namespace. */
#pragma once

#include "base/error.h"

MUST_CHECK bool loopback_bring_up(Error *error);
