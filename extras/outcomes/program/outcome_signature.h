/* The signature of an outcome file: Ed25519 over the canonical form of all its other members. */
#pragma once

#include "base/json.h"
#include "ledger/key.h"

void outcome_signature_add(json_t *document, const Key *key);
/* Gives the one of `keys` that has signed. The file's own word for its key chooses nothing. */
MUST_CHECK bool outcome_signature_check(json_t *document, const Key *const *keys, size_t key_count,
                                        Digest *signer, Error *error);
/* All that can be told without a key. */
MUST_CHECK bool outcome_signature_check_form(const json_t *document, Error *error);
