#include "extras/records/program/record.h"

#include "base/ijson.h"
#include "extras/records/program/body.h"
#include "extras/records/program/signature.h"

/* The format fixes these words. */
static const char LEGACY[] =
    "signature does not verify (excluded): LEGACY pre-v1 signature construction (signed the bare "
    "32-byte WarrantID; SPEC 5 requires \"warrant-sig-v1:\" || WarrantID). Re-sign with: warrant "
    "resign --key <keyfile>";

bool record_load(Pool *pool, const char *bytes, size_t size, json_t **envelope, Error *error) {
    if (!ijson_parse(pool, bytes, size, envelope, error))
        return false;
    if (!json_is_object(json_object_get(*envelope, "body")))
        return FAIL(error, "it has no body");
    return true;
}

int64_t record_time(const json_t *envelope) {
    const json_t *time = json_object_get(json_object_get(envelope, "body"), "ts");
    return json_is_integer(time) ? json_integer_value(time) : INT64_MIN;
}

/* Anyone can append a signature, so a bad one is passed over and spoils nothing. */
static bool check_signature(const char *id, const json_t *entry, Problems *problems) {
    const SignatureState state = signature_judge(id, entry);
    const char *actor = ijson_member(entry, "actor");
    if (state == SIGNATURE_VALID)
        problems_add(problems, LEVEL_WARNING,
                     "binding unverified: nothing shows that the key %s belongs to \"%.100s\"",
                     ijson_member(entry, "key"), actor);
    else if (state == SIGNATURE_LEGACY)
        problems_add(problems, LEVEL_WARNING, "%s", LEGACY);
    else
        problems_add(problems, LEVEL_WARNING,
                     "a signature in the name of \"%.100s\" is invalid, and does not count", actor);
    return state == SIGNATURE_VALID;
}

static void check_signatures(const char *id, const json_t *body, const json_t *signatures,
                             Problems *problems) {
    const json_t *actor = json_object_get(json_object_get(body, "actor"), "id");
    bool is_signed = false;
    for (size_t i = 0; i < json_array_size(signatures) && !problems_are_full(problems); i++) {
        const json_t *entry = json_array_get(signatures, i);
        if (!check_signature(id, entry, problems))
            continue;
        if (json_is_string(actor) && json_equal(actor, json_object_get(entry, "actor")))
            is_signed = true;
    }
    if (!is_signed)
        problems_add(problems, LEVEL_ERROR, "it has no valid signature by its actor");
}

static bool find_record(const StoreLookup *store, const char *id, int64_t *time) {
    return store && store->record(store->context, id, time);
}

static void check_priors(const json_t *envelope, const StoreLookup *store, Problems *problems) {
    const json_t *priors = json_object_get(json_object_get(envelope, "body"), "prior");
    const int64_t time = record_time(envelope);
    for (size_t i = 0; i < json_array_size(priors); i++) {
        const char *id = ijson_word(json_array_get(priors, i));
        int64_t earlier = INT64_MIN;
        if (!json_is_string(json_array_get(priors, i)))
            continue;
        if (!find_record(store, id, &earlier))
            problems_add(problems, LEVEL_ERROR, "its prior %.64s is not in the store", id);
        else if (time != INT64_MIN && earlier > time)
            problems_add(problems, LEVEL_WARNING, "it is dated before its prior %s", id);
    }
}

/* A blob that is absent may be kept elsewhere. One with other bytes is a lie. */
static void check_blob(const json_t *name, bool may_be_absent, const StoreLookup *store,
                       Problems *problems) {
    if (!json_is_string(name))
        return;
    const char *hash = ijson_word(name);
    const BlobState state = store ? store->blob(store->context, hash) : BLOB_ABSENT;
    if (state == BLOB_ABSENT && !may_be_absent)
        problems_add(problems, LEVEL_WARNING, "the blob %.64s is not in the store", hash);
    else if (state == BLOB_ALTERED)
        problems_add(problems, LEVEL_ERROR, "the blob %s was altered", hash);
    else if (state == BLOB_UNCHECKED)
        problems_add(problems, LEVEL_ERROR, "the blob %s is a link, unreadable, or past a limit",
                     hash);
}

static void check_blobs(const json_t *names, const StoreLookup *store, Problems *problems) {
    for (size_t i = 0; i < json_array_size(names); i++)
        check_blob(json_array_get(names, i), false, store, problems);
}

/* An accept may adopt a record, and a supersede must name one. */
static void check_subject(const json_t *body, const StoreLookup *store, Problems *problems) {
    const json_t *hash = json_object_get(json_object_get(body, "subject"), "hash");
    const bool supersedes = same(ijson_member(body, "decision"), "supersede");
    const bool accepts = same(ijson_member(body, "decision"), "accept");
    int64_t time = 0;
    const bool is_record = find_record(store, ijson_word(hash), &time);
    check_blob(hash, is_record && (supersedes || accepts), store, problems);
    if (supersedes && json_is_string(hash) && !is_record)
        problems_add(problems, LEVEL_ERROR, "what it supersedes is no record of the store");
}

static void check_reasons(const json_t *body, const StoreLookup *store, Problems *problems) {
    const json_t *reasons = json_object_get(body, "because");
    size_t prose = 0;
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *reason = json_array_get(reasons, i);
        prose += same(ijson_member(reason, "kind"), "prose");
        if (!same(ijson_member(reason, "kind"), "check"))
            continue;
        check_blob(json_object_get(reason, "check"), false, store, problems);
        check_blob(json_object_get(reason, "transcript"), false, store, problems);
        if (same(ijson_member(reason, "runtime"), "ski@v1"))
            problems_add(problems, LEVEL_WARNING, "ski@v1 unverified: this verifier runs no check");
    }
    if (prose > 0 && prose == json_array_size(reasons) &&
        same(ijson_member(body, "decision"), "reject"))
        problems_add(problems, LEVEL_WARNING, "unverifiable: it rejects, and cites no check");
}

/* False if nothing more is worth saying of the record. */
static bool check_form(const json_t *envelope, const char *filed_as, Digest *id, Problems *problems,
                       Error *error) {
    json_t *body = json_object_get(envelope, "body");
    if (json_object_size(envelope) != 2 || !json_object_get(envelope, "sigs"))
        return FAIL(error, "it must have a body and sigs, and nothing more");
    body_validate(body, problems);
    if (!body_identify(body, id, error))
        return FAIL_WITHIN(error, "its body has no ID");
    if (filed_as && !same(filed_as, digest_hex(id)))
        return FAIL(error, "it was altered: its body has the ID %s", digest_hex(id));
    if (!json_is_array(json_object_get(envelope, "sigs")))
        return FAIL(error, "sigs must be a list");
    return true;
}

void record_check(const char *bytes, size_t size, const char *id, const StoreLookup *store,
                  Problems *problems) {
    SCOPED_POOL(local);
    json_t *envelope = NULL;
    Digest found;
    Error error;
    if (!record_load(local, bytes, size, &envelope, &error)) {
        problems_add(problems, LEVEL_ERROR, "%s", error.text);
        return;
    }
    if (!check_form(envelope, id, &found, problems, &error)) {
        problems_add(problems, LEVEL_ERROR, "%s", error.text);
        return;
    }
    const json_t *body = json_object_get(envelope, "body");
    check_signatures(digest_hex(&found), body, json_object_get(envelope, "sigs"), problems);
    check_priors(envelope, store, problems);
    check_subject(body, store, problems);
    check_blobs(json_object_get(body, "under"), store, problems);
    check_blobs(json_object_get(body, "evidence"), store, problems);
    check_reasons(body, store, problems);
}
