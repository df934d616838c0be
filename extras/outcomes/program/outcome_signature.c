#include "extras/outcomes/program/outcome_signature.h"

#include "base/ijson.h"
#include "extras/outcomes/program/json_fractions.h"

#include <string.h>

enum { UNPADDED_LENGTH = KEY_SIGNATURE_LENGTH - 2 };

static const char ALGORITHM[] = "Ed25519";
static const char PLAIN[] = "+/";
static const char FOR_URLS[] = "-_";

/* Between base64 and base64url. Swapping both ways leaves no second spelling of a signature. */
static char *swap_alphabet(Pool *pool, const char *signature) {
    char *swapped = pool_copy(pool, signature, UNPADDED_LENGTH);
    for (char *at = swapped; *at != '\0'; at++) {
        const char *plain = strchr(PLAIN, *at);
        const char *for_urls = strchr(FOR_URLS, *at);
        if (plain)
            *at = FOR_URLS[plain - PLAIN];
        else if (for_urls)
            *at = PLAIN[for_urls - FOR_URLS];
    }
    return swapped;
}

static Buf signed_bytes(Pool *pool, json_t *document) {
    SCOPED_POOL(local);
    json_t *rest = json_own(local, json_build("{}"));
    for (void *at = json_object_iter(document); at; at = json_object_iter_next(document, at))
        if (!same(json_object_iter_key(at), "signature"))
            json_put(rest, json_object_iter_key(at), json_incref(json_object_iter_value(at)));
    return json_fractions_canonical(pool, rest);
}

void outcome_signature_add(json_t *document, const Key *key) {
    SCOPED_POOL(local);
    const Buf message = signed_bytes(local, document);
    json_put(document, "signature",
             json_build("{ss ss ss}", "alg", ALGORITHM, "key_id", key_id(key)->text, "value",
                        swap_alphabet(local, key_sign(local, key, &message))));
}

bool outcome_signature_check_form(const json_t *document, Error *error) {
    const json_t *signature = json_object_get(document, "signature");
    if (!signature)
        return FAIL(error, "it is not signed");
    if (!same(ijson_member(signature, "alg"), ALGORITHM))
        return FAIL(error, "its signature is not %s", ALGORITHM);
    if (!json_equal(json_object_get(signature, "key_id"),
                    json_object_get(json_object_get(document, "issuer"), "key_id")))
        return FAIL(error, "its signature does not name its issuer's key");
    if (strlen(ijson_member(signature, "value")) != UNPADDED_LENGTH)
        return FAIL(error, "its signature is not %d bytes in base64url", KEY_SIGNATURE_SIZE);
    return true;
}

bool outcome_signature_check(json_t *document, const Key *const *keys, size_t key_count,
                             Digest *signer, Error *error) {
    SCOPED_POOL(local);
    if (!outcome_signature_check_form(document, error))
        return false;
    const char *value = ijson_member(json_object_get(document, "signature"), "value");
    const char *signature = pool_printf(local, "%s==", swap_alphabet(local, value));
    const Buf message = signed_bytes(local, document);
    for (size_t i = 0; i < key_count; i++)
        if (key_verifies(keys[i], &message, signature)) {
            *signer = *key_id(keys[i]);
            return true;
        }
    return FAIL(error, "it was altered, or no trusted key has signed it");
}
