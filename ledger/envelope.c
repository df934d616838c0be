#include "ledger/envelope.h"

#include "ledger/base64.h"

#include <string.h>

/* What DSSE signs: its "pre-authentication encoding". */
static Buf signed_message(Pool *pool, const char *type, const Buf *payload) {
    Buf message = buf_new(pool);
    buf_printf(&message, "DSSEv1 %zu %s %zu ", strlen(type), type, payload->size);
    buf_add(&message, payload->data, payload->size);
    return message;
}

/* No member needs an escape, so a canonical envelope is these four texts between fixed ones. */
enum { PAYLOAD, TYPE, KEY_ID, SIGNATURE, MEMBERS };
static const char *const AROUND[MEMBERS + 1] = {"{\"payload\":\"", "\",\"payloadType\":\"",
                                                "\",\"signatures\":[{\"keyid\":\"", "\",\"sig\":\"",
                                                "\"}]}"};

Buf envelope_seal(Pool *pool, const char *type, json_t *payload, const Key *key) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, payload);
    const Buf message = signed_message(local, type, &bytes);
    const char *const members[MEMBERS + 1] = {base64_encode(local, bytes.data, bytes.size), type,
                                              key_id(key)->text, key_sign(local, key, &message),
                                              ""};
    Buf envelope = buf_new(pool);

    for (size_t i = 0; i <= MEMBERS; i++)
        buf_printf(&envelope, "%s%s", AROUND[i], members[i]);
    return envelope;
}

static bool take_apart(Pool *pool, const Buf *bytes, const char *members[static MEMBERS]) {
    const char *at = bytes->data;
    for (size_t i = 0; i < MEMBERS; i++) {
        if (!starts_with(at, AROUND[i]))
            return false;
        at += strlen(AROUND[i]);
        const size_t length = strcspn(at, "\"");
        members[i] = pool_copy(pool, at, length);
        at += length;
    }
    return same(at, AROUND[MEMBERS]) && at + strlen(at) == bytes->data + bytes->size;
}

bool envelope_open(Pool *pool, const Buf *bytes, const char *type, Signers signers,
                   json_t **payload, Digest *signer, Error *error) {
    SCOPED_POOL(local);
    const char *members[MEMBERS];
    Buf decoded;

    if (!take_apart(local, bytes, members))
        return FAIL(error, "it is not an envelope");
    if (!same(members[TYPE], type))
        return FAIL(error, "it is not an envelope");
    if (!digest_parse(members[KEY_ID], signer))
        return FAIL(error, "it is not an envelope");
    if (!base64_decode(local, members[PAYLOAD], &decoded))
        return FAIL(error, "it is not an envelope");

    /* The payload is parsed only after its signature has been checked. */
    const Key *key = key_registry_find(signers.registry, signer, signers.roles, signers.seq);
    const Buf message = signed_message(local, type, &decoded);
    if (!key || !key_verifies(key, &message, members[SIGNATURE]))
        return FAIL(error, "it is not signed by %s",
                    signers.roles == ROLE_EXAMINER ? "an examiner" : "a key of the ledger");
    return json_read_canonical(pool, decoded.data, decoded.size, payload, error);
}

json_t *resource_json(const char *key, const char *value, const Digest *digest) {
    return json_build("{ss s{ss}}", key, value, "digest", "sha256", digest_hex(digest));
}

json_t *statement_json(const Digest *snapshot, const char *commit, const char *type,
                       json_t *predicate) {
    json_t *subjects = json_build("[o]", resource_json("name", "snapshot.tar", snapshot));
    if (commit)
        json_push(subjects,
                  json_build("{ss s{ss}}", "name", "commit", "digest", "gitCommit", commit));
    return json_build("{ss so ss so}", "_type", STATEMENT_TYPE, "subject", subjects,
                      "predicateType", type, "predicate", predicate);
}
