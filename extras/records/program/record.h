/* One record as it is stored: a body and its signatures. Nothing here does I/O, and the bytes may
 * be anything. */
#pragma once

#include "extras/records/program/problems.h"

#define RECORD_LARGEST (8 * MIB)

typedef enum {
    BLOB_ABSENT,
    BLOB_INTACT,
    BLOB_ALTERED,
    BLOB_UNCHECKED, /* something has its name, and could not be read */
} BlobState;

/* What the rest of a store holds. Both are asked about any text at all. */
typedef struct {
    BlobState (*blob)(void *context, const char *hash);
    /* False if there is no such record. One without an integer `ts` has the time INT64_MIN. */
    bool (*record)(void *context, const char *id, int64_t *time);
    void *context;
} StoreLookup;

/* Parses a record far enough to know that it has a body, and that this is an object. */
MUST_CHECK bool record_load(Pool *pool, const char *bytes, size_t size, json_t **envelope,
                            Error *error);
/* The `ts` of a loaded record, or INT64_MIN. */
int64_t record_time(const json_t *envelope);
/* Adds all that is wrong with the record that is filed under `id`. With no `id`, any will do; with
 * no `store`, the record is alone in its store. */
void record_check(const char *bytes, size_t size, const char *id, const StoreLookup *store,
                  Problems *problems);
