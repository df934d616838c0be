#include "base/digest.h"

#include "base/buf.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <string.h>
#include <unistd.h>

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
    require(hasher->context != NULL);
    require(EVP_DigestInit_ex2(hasher->context, EVP_sha256(), NULL) == 1);
    return hasher;
}

void hasher_add(Hasher *hasher, const void *bytes, size_t size) {
    require(EVP_DigestUpdate(hasher->context, bytes, size) == 1);
}

static bool add_to_hash(void *hasher, const void *bytes, size_t size, Error *error) {
    (void)error;
    hasher_add(hasher, bytes, size);
    return true;
}

Sink hasher_sink(Hasher *hasher) {
    return (Sink){.write = add_to_hash, .context = hasher};
}

static char *write_hex(char *digits, const unsigned char *raw, size_t size) {
    for (size_t i = 0; i < size; i++) {
        digits[2 * i] = HEX[raw[i] >> 4];
        digits[2 * i + 1] = HEX[raw[i] & 0xf];
    }
    return digits;
}

const char *digest_spell(Pool *pool, const unsigned char *raw, size_t size) {
    return write_hex(pool_alloc(pool, 2 * size + 1, 1), raw, size);
}

RawDigest hasher_finish_raw(Hasher *hasher) {
    RawDigest raw = {0};
    require(EVP_DigestFinal_ex(hasher->context, raw.bytes, NULL) == 1);
    require(EVP_DigestInit_ex2(hasher->context, NULL, NULL) == 1);
    return raw;
}

Digest hasher_finish(Hasher *hasher) {
    const RawDigest raw = hasher_finish_raw(hasher);
    Digest digest = DIGEST_ZERO;
    write_hex(digest.text + DIGEST_PREFIX_LENGTH, raw.bytes, sizeof raw.bytes);
    return digest;
}

Digest digest_of(const void *bytes, size_t size) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    hasher_add(hasher, bytes, size);
    return hasher_finish(hasher);
}

bool digest_of_file(const char *path, Sink sink, Digest *digest, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int fd = -1;
    Hasher *hasher = hasher_new(local);
    char block[64 * KIB];
    if (!file_open(path, &fd, error))
        return false;

    for (;;) {
        const ssize_t size = read(fd, block, sizeof block);
        if (size == 0)
            break;
        if (size < 0)
            return FAIL_ERRNO(error, "cannot read %s", path);
        hasher_add(hasher, block, (size_t)size);
        if (sink.write && !sink.write(sink.context, block, (size_t)size, error))
            return false;
    }
    *digest = hasher_finish(hasher);
    return true;
}

bool digest_parse(const char *text, Digest *digest) {
    if (strlen(text) != DIGEST_LENGTH || !starts_with(text, "sha256:"))
        return false;
    if (strspn(text + DIGEST_PREFIX_LENGTH, HEX) != DIGEST_LENGTH - DIGEST_PREFIX_LENGTH)
        return false;
    memcpy(digest->text, text, sizeof digest->text);
    return true;
}

bool digest_parse_typed(const char *text, Digest *digest) {
    SCOPED_POOL(local);
    char *whole = pool_printf(local, "%s%s", strchr(text, ':') ? "" : "sha256:", text);
    for (char *at = whole; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return digest_parse(whole, digest);
}

bool digest_equal(const Digest *left, const Digest *right) {
    return same(left->text, right->text);
}

bool digests_has(const Digests *list, const Digest *digest) {
    EACH (item, *list)
        if (digest_equal(item, digest))
            return true;
    return false;
}

void digests_add(Pool *pool, Digests *list, const Digest *digest) {
    if (!digests_has(list, digest))
        VEC_PUSH(pool, list, *digest);
}

const char *digest_hex(const Digest *digest) {
    return digest->text + DIGEST_PREFIX_LENGTH;
}

const char *digest_short(Pool *pool, const Digest *digest) {
    return pool_copy(pool, digest_hex(digest), DIGEST_SHORT);
}
