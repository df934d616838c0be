/* What a check has printed, as a stored object. Evidence names the output by digest, so the output
 * of a hidden check is stored with a random last line. Otherwise a reader of the evidence could
 * test a guess at the output. */
#pragma once

#include "base/common_types.h"
#include "ledger/object_store.h"

MUST_CHECK bool output_put(Store *store, const CheckLabel *check, const Buf *output, Digest *digest,
                           Error *error);
/* Gives the output without the random line. */
MUST_CHECK bool output_get(Pool *pool, const Store *store, const Digest *digest, Buf *output,
                           Error *error);
