/* Reading outcome files, which anyone may have written. See ../README.md. */
#pragma once

#include "extras/outcomes/lib/outcome_entry.h"
#include "ledger/key.h"

#define OUTCOME_FILE_LARGEST (8 * MIB)
#define OUTCOME_FILE_BUILDER "builder:"

/* Its strings are UTF-8, and have not been cleaned. */
typedef struct {
    const char *id;
    const char *issuer;
    const char *builder; /* subject.name if the id starts with "builder:", else subject.id */
    const char *harness; /* or NULL */
    const char *domain;
    OutcomeVerdict verdict;
    Digest key; /* the ID of the key whose signature was checked */
} OutcomeFile;

/* Fails, as a plain no, unless it is well formed, true to its evidence and signed by one of `keys`.
 * A file that cannot be read at all is no plain no. */
MUST_CHECK bool outcome_file_read(Pool *pool, const char *path, const Key *const *keys,
                                  size_t key_count, OutcomeFile *file, Error *error);
/* All of that but whose signature it is, so nothing may be counted on it. */
MUST_CHECK bool outcome_file_inspect(const char *path, Error *error);
