#include "extras/outcomes/program/outcome_read.h"

#include "base/ijson.h"
#include "extras/outcomes/program/outcome_schema.h"
#include "extras/outcomes/program/outcome_signature.h"

#include <string.h>

static const char *nested_text(const json_t *document, const char *object, const char *key) {
    return ijson_member(json_object_get(document, object), key);
}

/* The format's rule, which is not outcome_derive: here one match outweighs any inconclusive. */
static OutcomeVerdict derive(const json_t *document) {
    const json_t *verification = json_object_get(document, "verification");
    const json_t *evidence = json_object_get(verification, "evidence");
    OutcomeVerdict verdict = OUTCOME_UNVERIFIABLE;
    if (same(ijson_member(verification, "method"), "none"))
        return verdict;
    for (size_t i = 0; i < json_array_size(evidence); i++) {
        const json_t *item = json_array_get(evidence, i);
        const char *match = ijson_member(item, "match");
        if (!json_is_true(json_object_get(item, "independent")))
            continue;
        if (same(match, "mismatch") || same(match, "absent"))
            return OUTCOME_REFUTED;
        if (same(match, "match"))
            verdict = OUTCOME_WARRANTED;
    }
    return verdict;
}

static bool check_consistency(const json_t *document, Error *error) {
    const char *stated = nested_text(document, "verdict", "value");
    const char *derived = OUTCOME_NAMES[derive(document)];
    if (same(nested_text(document, "issuer", "id"), nested_text(document, "subject", "id")))
        return FAIL(error, "its issuer is its own subject");
    if (!same(stated, derived))
        return FAIL(error, "it says %s, but its evidence gives %s", stated, derived);
    return true;
}

static bool refuse(const char *path, Error *error) {
    error_add_context(error, "%s", path);
    return FAIL_AS_NO(error);
}

static bool load(Pool *pool, const char *path, json_t **document, Error *error) {
    SCOPED_POOL(local);
    Buf bytes;
    if (!file_read(local, path, OUTCOME_FILE_LARGEST, &bytes, error))
        return false;
    if (!ijson_parse(pool, bytes.data, bytes.size, document, error))
        return refuse(path, error);
    if (!outcome_schema_check(*document, error))
        return refuse(path, error);
    if (!check_consistency(*document, error))
        return refuse(path, error);
    return true;
}

static const char *builder_of(const json_t *document) {
    const char *id = nested_text(document, "subject", "id");
    const char *name = nested_text(document, "subject", "name");
    if (starts_with(id, OUTCOME_FILE_BUILDER) && *name != '\0')
        return name;
    return id;
}

static const char *keep(Pool *pool, const char *text) {
    return pool_copy(pool, text, strlen(text));
}

bool outcome_file_may_sign(const RegisteredKey *member) {
    return (member->roles & ROLE_GATEKEEPER) && member->revoked == 0 && member->compromised == 0;
}

bool outcome_file_read(Pool *pool, const char *path, const Key *const *keys, size_t key_count,
                       OutcomeFile *file, Error *error) {
    SCOPED_POOL(local);
    json_t *document = NULL;
    Digest signer;
    if (!load(local, path, &document, error))
        return false;
    if (!outcome_signature_check(document, keys, key_count, &signer, error))
        return refuse(path, error);
    const char *harness = nested_text(document, "subject", "harness");
    *file = (OutcomeFile){.id = keep(pool, ijson_member(document, "warrant_id")),
                          .issuer = keep(pool, nested_text(document, "issuer", "id")),
                          .builder = keep(pool, builder_of(document)),
                          .harness = *harness != '\0' ? keep(pool, harness) : NULL,
                          .domain = keep(pool, nested_text(document, "task_context", "domain")),
                          .verdict = derive(document),
                          .key = signer};
    return true;
}

bool outcome_file_inspect(const char *path, Error *error) {
    SCOPED_POOL(local);
    json_t *document = NULL;
    if (!load(local, path, &document, error))
        return false;
    if (!outcome_signature_check_form(document, error))
        return refuse(path, error);
    return true;
}
