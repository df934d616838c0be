/* The whole of RFC 8785. The ledger's own form, in base/json.h, has no fractions and stays so. */
#pragma once

#include "base/json.h"

/* Every number is taken as the nearest double, as ECMAScript reads it. */
Buf json_fractions_canonical(Pool *pool, json_t *value);
