/* Signatures on records: Ed25519 over a separator and the record's ID. All is in hex here. */
#pragma once

#include "base/json.h"
#include "ledger/key.h"

typedef enum {
    SIGNATURE_INVALID,
    SIGNATURE_LEGACY, /* invalid too: it is over the bare ID, as the format once had it */
    SIGNATURE_VALID,
} SignatureState;

/* The bytes that are signed. False if `id` is no ID. */
MUST_CHECK bool signature_message(Pool *pool, const char *id, Buf *message);
/* Judges the `key` and `sig` of `entry`, which may be any value. */
SignatureState signature_judge(const char *id, const json_t *entry);

/* An item of a record's `sigs`. */
json_t *signature_make(const Key *key, const char *actor, const Digest *id);
const char *signature_key_text(Pool *pool, const Key *key);
