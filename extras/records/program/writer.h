/* Adding to a store. Each file appears whole or not at all, and one that is as it should be is left
 * alone. Put a record's blobs and priors before it, and the store is sound at every moment. */
#pragma once

#include "base/json.h"
#include "ledger/key.h"

typedef struct Writer Writer;

/* `path` is a real path. The store is made if need be. No link is followed, then or later. */
MUST_CHECK bool writer_open(Pool *pool, const char *path, Writer **writer, Error *error);
MUST_CHECK bool writer_put_blob(Writer *writer, const Buf *bytes, Digest *hash, Error *error);
/* Signs a body as its actor. Signatures that others have added to the stored record are kept. */
MUST_CHECK bool writer_put_record(Writer *writer, json_t *body, const Key *key, Digest *id,
                                  Error *error);
/* How many records were absent, damaged, or not yet signed by the key. */
size_t writer_written(const Writer *writer);
