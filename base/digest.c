#include "base/digest.h"

#include "base/buf.h"

#include <openssl/evp.h>
#include <string.h>

static const char HEX[] = "0123456789abcdef";

const Digest DIGEST_ZERO = {
    "sha256:0000000000000000000000000000000000000000000000000000000000000000"};

struct Hasher {
    EVP_MD_CTX *context;
};

static void require(bool worked) {
    if (!worked)
        die("OpenSSL cannot compute SHA-256");
}

static void free_context(void *context) {
    EVP_MD_CTX_free(context);
}

Hasher *hasher_new(Pool *pool) {
    Hasher *hasher = POOL_NEW(pool, Hasher);
    hasher->context = EVP_MD_CTX_new();
    pool_defer(pool, free_context, hasher->context);
    require(hasher->context && EVP_DigestInit_ex2(hasher->context, EVP_sha256(), NULL) == 1);
    return hasher;
}

void hasher_add(Hasher *hasher, const void *bytes, size_t size) {
    require(EVP_DigestUpdate(hasher->context, bytes, size) == 1);
}

static char *spell(char *digits, const unsigned char *raw, size_t size) {
    for (size_t i = 0; i < size; i++) {
        digits[2 * i] = HEX[raw[i] >> 4];
        digits[2 * i + 1] = HEX[raw[i] & 0xf];
    }
    return digits;
}

const char *digest_spell(Pool *pool, const unsigned char *raw, size_t size) {
    return spell(pool_alloc(pool, 2 * size + 1, 1), raw, size);
}

Digest hasher_finish(Hasher *hasher) {
    unsigned char raw[32] = {0};
    require(EVP_DigestFinal_ex(hasher->context, raw, NULL) == 1 &&
            EVP_DigestInit_ex2(hasher->context, NULL, NULL) == 1);
    Digest digest = DIGEST_ZERO;
    spell(digest.text + DIGEST_PREFIX_LENGTH, raw, sizeof raw);
    return digest;
}

Digest digest_of(const void *bytes, size_t size) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    hasher_add(hasher, bytes, size);
    return hasher_finish(hasher);
}

bool digest_parse(const char *text, Digest *digest) {
    if (strlen(text) != DIGEST_LENGTH || !starts_with(text, "sha256:") ||
        strspn(text + DIGEST_PREFIX_LENGTH, HEX) != DIGEST_LENGTH - DIGEST_PREFIX_LENGTH)
        return false;
    memcpy(digest->text, text, sizeof digest->text);
    return true;
}

bool digest_equal(const Digest *left, const Digest *right) {
    return same(left->text, right->text);
}

const char *digest_hex(const Digest *digest) {
    return digest->text + DIGEST_PREFIX_LENGTH;
}

const char *digest_short(Pool *pool, const Digest *digest) {
    return pool_copy(pool, digest_hex(digest), DIGEST_SHORT);
}
