/* Ed25519 keys, kept as PEM files in the folder "keys" of Warrant's home. */
#pragma once

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"

#define KEY_PRINCIPAL "principal"
#define KEY_MACHINE "machine"
enum { KEY_SIGNATURE_LENGTH = 88 }; /* in base64 */

typedef struct Key Key;

MUST_CHECK bool key_load(Pool *pool, const char *home, const char *name, const Key **key,
                         Error *error);
/* Safe against another process that does the same at the same time. */
MUST_CHECK bool key_load_or_make(Pool *pool, const char *home, const char *name, const Key **key,
                                 Error *error);
/* Whether `id` is that of the public key kept under `name`. */
bool key_is_kept(const char *home, const char *name, const Digest *id);

/* The public key as a ledger holds it: its 32 bytes in base64. */
const char *key_public_text(Pool *pool, const Key *key);
/* NULL if the text is no such key. */
const Key *key_from_public_text(Pool *pool, const char *text);
/* The digest of the public key in DER. */
const Digest *key_id(const Key *key);

/* Signatures are in base64. */
const char *key_sign(Pool *pool, const Key *key, const Buf *message);
bool key_verifies(const Key *key, const Buf *message, const char *signature);
