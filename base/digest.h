/* SHA-256 digests, always in the form in which they are stored: "sha256:" and 64 hex digits. */
#pragma once

#include "base/file.h"

enum { DIGEST_PREFIX_LENGTH = 7, DIGEST_LENGTH = DIGEST_PREFIX_LENGTH + 64, DIGEST_SHORT = 12 };

typedef struct {
    char text[DIGEST_LENGTH + 1];
} Digest;

typedef VEC(Digest) Digests;

/* Stands where there is nothing to name, as before a ledger's first entry. */
extern const Digest DIGEST_ZERO;

typedef struct {
    unsigned char bytes[32];
} RawDigest;

typedef struct Hasher Hasher;

Hasher *hasher_new(Pool *pool);
void hasher_add(Hasher *hasher, const void *bytes, size_t size);
Sink hasher_sink(Hasher *hasher);
/* The digest of all that was added; the hasher then starts again. */
Digest hasher_finish(Hasher *hasher);
RawDigest hasher_finish_raw(Hasher *hasher);

Digest digest_of(const void *bytes, size_t size);
/* The digest of a regular file. Its bytes also go to `sink`, unless `sink` is zeroed. */
MUST_CHECK bool digest_of_file(const char *path, Sink sink, Digest *digest, Error *error);
MUST_CHECK bool digest_parse(const char *text, Digest *digest);
/* Parses a digest that a person typed: the prefix is optional, and capitals are accepted. */
MUST_CHECK bool digest_parse_typed(const char *text, Digest *digest);
bool digest_equal(const Digest *left, const Digest *right);
bool digests_has(const Digests *list, const Digest *digest);
/* Adds the digest unless the list has it already. */
void digests_add(Pool *pool, Digests *list, const Digest *digest);
/* The digits, without the prefix. */
const char *digest_hex(const Digest *digest);
/* The bytes of any hash as lowercase hex digits. */
const char *digest_spell(Pool *pool, const unsigned char *raw, size_t size);
/* The first digits, for people. */
const char *digest_short(Pool *pool, const Digest *digest);
