/* Files beside the ledger, each named by a digest.
 *
 * New files wait in a scratch folder until store_commit has made them durable. So a file that has
 * its final name is whole, and a command that ends early leaves nothing behind. */
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "base/map.h"

typedef struct {
    Pool *pool;
    const char *path;
    const char *scratch; /* made when it is first needed */
    Strings waiting;     /* final paths; the one at place N waits under the name N */
    Map staged;
    Digests *touched; /* gets each object that is put, even one that is there already; or NULL */
} Store;

typedef enum { HOLD_TO_ADD, HOLD_TO_REMOVE } Hold;

/* Locks the store until its pool ends: shared for all who add a snapshot, exclusive for one who
 * removes files. A run relies on existing chunks long before its entry names them, and they must
 * not be pruned meanwhile. Take this lock before the ledger's. */
MUST_CHECK bool store_hold(Store *store, Hold hold, Error *error);

/* Opens a file that store_commit will give the name `path`. */
MUST_CHECK bool store_stage(Store *store, const char *path, int *fd, Error *error);
/* Writes all of such a file. */
MUST_CHECK bool store_fill(const Store *store, int fd, const void *bytes, size_t size,
                           Error *error);
bool store_is_staged(const Store *store, const char *path);
MUST_CHECK bool store_commit(Store *store, Error *error);
/* `kind/ab/abcd...`, under the store. */
const char *store_path(Pool *pool, const Store *store, const char *kind, const Digest *digest);

/* Objects hold exactly the bytes that their digest names. Putting one repairs a damaged copy. */
MUST_CHECK bool store_put(Store *store, const void *bytes, size_t size, Digest *digest,
                          Error *error);
/* For an object too large to hold in memory: `fd` is -1 if the store has it already. The caller
 * writes bytes that have this digest, or commits nothing. */
MUST_CHECK bool store_put_stream(Store *store, const Digest *digest, int *fd, Error *error);

MUST_CHECK bool store_list(Pool *pool, const Store *store, Digests *objects, Error *error);

/* These fail, as damage, if the object is missing or altered. */
MUST_CHECK bool store_get(Pool *pool, const Store *store, const Digest *digest, Buf *bytes,
                          Error *error);
MUST_CHECK bool store_check(const Store *store, const Digest *digest, Error *error);
MUST_CHECK bool store_get_json(Pool *pool, const Store *store, const Digest *digest, json_t **value,
                               Error *error);
MUST_CHECK bool store_size(const Store *store, const Digest *digest, uint64_t *size, Error *error);
/* `sink` has the bytes before they are known to be right. */
MUST_CHECK bool store_read(const Store *store, const Digest *digest, Sink sink, Error *error);
/* Marks the error that a missing or altered `path` has caused. Always false. */
bool store_damaged(const char *path, Error *error);
/* Call after reading `path` has failed. A missing file is damage; any other error, such as a lack
 * of permission, stays as it is. Always false. */
bool store_unreadable(const char *path, Error *error);
