/* Reading outcome files, which anyone may have written. See ../README.md. */
#pragma once

#include "extras/outcomes/lib/outcome_entry.h"
#include "ledger/key_registry.h"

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

/* Whether a ledger's key vouches for outcome files. A file's date is its signer's own word, so a
 * revoked key vouches for no file, however old. */
bool outcome_file_may_sign(const RegisteredKey *member);

/* Fails with `is_no` unless the file is well formed, true to its evidence and signed by one of
 * `keys`. Fails without `is_no` if the file cannot be read at all. */
MUST_CHECK bool outcome_file_read(Pool *pool, const char *path, const Key *const *keys,
                                  size_t key_count, OutcomeFile *file, Error *error);
/* Makes the same checks, except of who has signed. So nothing in the file may be relied on. */
MUST_CHECK bool outcome_file_inspect(const char *path, Error *error);
