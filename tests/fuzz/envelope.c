/* An envelope, or the statement in one. Nothing opens that our key has not signed. What it has
 * signed opens to the same value, and with any byte changed does not. Evidence counts only if its
 * statement holds the snapshot's digest and the check's. */
#include "ledger/envelope.h"
#include "base/path.h"
#include "ledger/evidence.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>
#include <unistd.h>

static bool opens(Pool *pool, const KeyRegistry *registry, const Buf *envelope, json_t **payload) {
    Digest signer;
    Error error;
    return envelope_open(pool, envelope, ENVELOPE_IN_TOTO, (Signers){registry, ROLE_EXAMINER, 2},
                         payload, &signer, &error);
}

/* The digest that follows `before`, as the seeds have one. */
static Digest digest_after(Pool *pool, const Buf *text, const char *before) {
    const char *at = strstr(text->data, before);
    Digest digest;
    return at && digest_parse(pool_printf(pool, "sha256:%.64s", at + strlen(before)), &digest)
               ? digest
               : DIGEST_ZERO;
}

static void try_as_evidence(Pool *pool, const KeyRegistry *registry, const Buf *statement,
                            const Buf *envelope) {
    Ledger *ledger = ledger_new(pool, fuzz_folder(), fuzz_folder(), NULL);
    const Digest snapshot =
        digest_after(pool, statement, "\"subject\":[{\"digest\":{\"sha256\":\"");
    const Finding finding = {.seq = 2,
                             .check = "V1",
                             .check_digest = digest_after(pool, statement, "\"digest\":\"sha256:"),
                             .result = RESULT_PASS,
                             .isolation = ISOLATION_SHARED,
                             .evidence = digest_of(envelope->data, envelope->size),
                             .key = *key_id(registry->items[0].key)};
    const char *path = store_path(pool, &ledger->store, "objects", &finding.evidence);
    Digest output;
    Error error;
    ledger->registry = *registry;
    INVARIANT(folder_make(path_parent(pool, path), 0700, &error) &&
              file_create(path, envelope->data, envelope->size, 0600, &error));
    if (evidence_check_envelope(ledger, &finding, &snapshot, &output, &error))
        INVARIANT(strstr(statement->data, digest_hex(&snapshot)) &&
                  strstr(statement->data, finding.check_digest.text) &&
                  strstr(statement->data, "\"result\":\"pass\""));
    else
        INVARIANT(error.damage);
    INVARIANT(unlink(path) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Pool lasting;
    static KeyRegistry registry;
    SCOPED_POOL(pool);
    const Buf input = fuzz_buf(pool, data, size);
    json_t *value = NULL;
    json_t *opened = NULL;
    Error error;
    if (registry.count == 0)
        VEC_PUSH(
            &lasting, &registry,
            (RegisteredKey){.key = key_generate(&lasting), .roles = ROLE_EXAMINER, .added = 1});
    INVARIANT(!opens(pool, &registry, &input, &opened));
    if (!json_read_canonical(pool, input.data, input.size, &value, &error))
        return 0;
    const Buf envelope =
        envelope_seal(pool, ENVELOPE_IN_TOTO, json_incref(value), registry.items[0].key);
    INVARIANT(opens(pool, &registry, &envelope, &opened) && json_equal(value, opened));
    try_as_evidence(pool, &registry, &input, &envelope);
    const uint64_t choice = map_hash(input.data);
    ((unsigned char *)envelope.data)[choice % envelope.size] ^=
        (unsigned char)(1U << (choice >> 61));
    INVARIANT(!opens(pool, &registry, &envelope, &opened));
    return 0;
}
