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

Buf envelope_seal(Pool *pool, const char *type, json_t *payload, const Key *key) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, payload);
    const Buf message = signed_message(local, type, &bytes);
    return json_canonical(pool, json_build("{ss ss s[{ss ss}]}", "payloadType", type, "payload",
                                           base64_encode(local, bytes.data, bytes.size),
                                           "signatures", "keyid", key_id(key)->text, "sig",
                                           key_sign(local, key, &message)));
}

bool envelope_open(Pool *pool, const Buf *bytes, const char *type, Signers signers,
                   json_t **payload, Digest *signer, Error *error) {
    SCOPED_POOL(local);
    json_t *envelope = NULL;
    const char *its_type = NULL;
    const char *encoded = NULL;
    const char *id = NULL;
    const char *signature = NULL;
    Buf decoded;
    if (!json_read_canonical(local, bytes->data, bytes->size, &envelope, error))
        return false;
    if (json_unpack(envelope, "{ss ss s[{ss ss !} !] !}", "payloadType", &its_type, "payload",
                    &encoded, "signatures", "keyid", &id, "sig", &signature) != 0 ||
        !same(its_type, type) || !digest_parse(id, signer) ||
        !base64_decode(local, encoded, &decoded))
        return FAIL(error, "it is not an envelope");
    const Key *key = roster_find(signers.roster, signer, signers.roles, signers.seq);
    const Buf message = signed_message(local, type, &decoded);
    if (!key || !key_verifies(key, &message, signature))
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
