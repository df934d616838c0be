/* What a check has printed, as an object. Evidence names it by digest, so a hidden check's is
 * stored with a random last line: otherwise a reader of the evidence could test a guess at it. */
#pragma once

#include "base/common_types.h"
#include "ledger/object_store.h"

MUST_CHECK bool output_put(Store *store, const CheckLabel *check, const Buf *output, Digest *digest,
                           Error *error);
/* Without that line. */
MUST_CHECK bool output_get(Pool *pool, const Store *store, const Digest *digest, Buf *output,
                           Error *error);
