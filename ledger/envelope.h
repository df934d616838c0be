/* DSSE envelopes with one signature, in canonical JSON, and the in-toto Statements in them. */
#pragma once

#include "ledger/key_registry.h"

#define ENVELOPE_IN_TOTO "application/vnd.in-toto+json"
#define STATEMENT_TYPE "https://in-toto.io/Statement/v1"

/* Frees the payload. */
Buf envelope_seal(Pool *pool, const char *type, json_t *payload, const Key *key);

/* Whose signature will do: a key that may sign entry `seq` in one of `roles`. */
typedef struct {
    const KeyRegistry *registry;
    unsigned roles;
    uint64_t seq;
} Signers;

MUST_CHECK bool envelope_open(Pool *pool, const Buf *bytes, const char *type, Signers signers,
                              json_t **payload, Digest *signer, Error *error);

/* A statement about a snapshot, and about its commit if it has one. */
json_t *statement_json(const Digest *snapshot, const char *commit, const char *type,
                       json_t *predicate);
/* An in-toto ResourceDescriptor. `key` is "name" or "uri". */
json_t *resource_json(const char *key, const char *value, const Digest *digest);
