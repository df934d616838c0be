/* Ed25519 keys: their encodings, and signatures. ledger/keyring.h keeps them on disk. */
#pragma once

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"

enum { KEY_PUBLIC_SIZE = 32, KEY_SIGNATURE_SIZE = 64, KEY_SIGNATURE_LENGTH = 88 /* in base64 */ };

typedef struct Key Key;

const Key *key_generate(Pool *pool);

/* These three give NULL if the text is no such key, or the passphrase is wrong. */
const Key *key_from_private_pem(Pool *pool, const Buf *pem, const char *passphrase);
const Key *key_from_public_pem(Pool *pool, const Buf *pem);
/* The public key as a ledger holds it: its 32 bytes in base64. */
const Key *key_from_public_text(Pool *pool, const char *text);

/* PKCS #8, encrypted unless `passphrase` is NULL. It is wiped when the pool ends. */
Buf key_private_pem(Pool *pool, const Key *key, const char *passphrase);
Buf key_public_pem(Pool *pool, const Key *key);
const char *key_public_text(Pool *pool, const Key *key);
const unsigned char *key_public_bytes(const Key *key);
/* The digest of the public key in DER. */
const Digest *key_id(const Key *key);

/* Signatures are in base64. */
const char *key_sign(Pool *pool, const Key *key, const Buf *message);
bool key_verifies(const Key *key, const Buf *message, const char *signature);
