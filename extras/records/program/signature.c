#include "extras/records/program/signature.h"

#include "base/ijson.h"
#include "ledger/base64.h"

#include <string.h>

enum { KEY_SIZE = 32, SIGNATURE_SIZE = 64, SIGN_BIT = 0x80 };

static const char SEPARATOR[] = "warrant-sig-v1:";

/* A key is a point's y, least byte first, under the sign of its x. For a point of small order
 * anyone can make signatures, and OpenSSL accepts them. */
static bool is_weak(const unsigned char key[KEY_SIZE]) {
    static const char *const SMALL_ORDER[] = {
        "0000000000000000000000000000000000000000000000000000000000000000",
        "0100000000000000000000000000000000000000000000000000000000000000",
        "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
        "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a"};
    SCOPED_POOL(local);
    unsigned char y[KEY_SIZE];
    memcpy(y, key, KEY_SIZE);
    y[KEY_SIZE - 1] &= SIGN_BIT - 1;
    const char *text = digest_spell(local, y, KEY_SIZE);
    for (size_t i = 0; i < LENGTH(SMALL_ORDER); i++)
        if (same(text, SMALL_ORDER[i]))
            return true;
    /* With p = 2^255 - 19: p - 1 has order 2, and all from p on are second spellings. */
    const bool middle_is_all_ones = strspn(text + 2, "f") == 2 * (KEY_SIZE - 2);
    return y[0] >= 0xec && middle_is_all_ones && y[KEY_SIZE - 1] == 0x7f;
}

bool signature_message(Pool *pool, const char *id, Buf *message) {
    unsigned char raw[HASH_SIZE];
    if (!ijson_unhex(id, raw, sizeof raw))
        return false;
    *message = buf_new(pool);
    buf_puts(message, SEPARATOR);
    buf_add(message, raw, sizeof raw);
    return true;
}

SignatureState signature_judge(const char *id, const json_t *entry) {
    SCOPED_POOL(local);
    unsigned char public[KEY_SIZE];
    unsigned char raw[SIGNATURE_SIZE];
    Buf message;
    if (!ijson_unhex(ijson_member(entry, "key"), public, sizeof public))
        return SIGNATURE_INVALID;
    if (!ijson_unhex(ijson_member(entry, "sig"), raw, sizeof raw))
        return SIGNATURE_INVALID;
    if (is_weak(public))
        return SIGNATURE_INVALID;
    if (!signature_message(local, id, &message))
        return SIGNATURE_INVALID;
    const Key *key = key_from_public_text(local, base64_encode(local, public, sizeof public));
    const char *signature = base64_encode(local, raw, sizeof raw);
    if (!key)
        return SIGNATURE_INVALID;
    if (key_verifies(key, &message, signature))
        return SIGNATURE_VALID;
    const Buf bare = {.data = message.data + strlen(SEPARATOR), .size = HASH_SIZE};
    if (key_verifies(key, &bare, signature))
        return SIGNATURE_LEGACY;
    return SIGNATURE_INVALID;
}

static const char *hex_of_base64(Pool *pool, const char *text) {
    Buf raw;
    if (!base64_decode(pool, text, &raw))
        die("cannot read a key's own base64");
    return digest_spell(pool, (const unsigned char *)raw.data, raw.size);
}

const char *signature_key_text(Pool *pool, const Key *key) {
    return hex_of_base64(pool, key_public_text(pool, key));
}

json_t *signature_make(const Key *key, const char *actor, const Digest *id) {
    SCOPED_POOL(local);
    Buf message;
    if (!signature_message(local, digest_hex(id), &message))
        die("a digest is malformed");

    json_t *object = json_build("{}");
    json_put(object, "actor", json_string(actor));
    json_put(object, "key", json_string(signature_key_text(local, key)));
    json_put(object, "sig", json_string(hex_of_base64(local, key_sign(local, key, &message))));
    return object;
}
