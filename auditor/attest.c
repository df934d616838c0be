#include "auditor/attest.h"

#include "auditor/refutation.h"
#include "base/clock.h"
#include "gatekeeper/gate.h"
#include "ledger/envelope.h"
#include "ledger/evidence.h"

#include <inttypes.h>

static const char PREDICATE_TYPE[] = "https://slsa.dev/verification_summary/v1";

/* Why the warrant does not stand under the `current` baseline, or NULL if it does. */
static const char *find_flaw(Pool *pool, const Ledger *ledger, const DecisionCase *warrant,
                             const Baseline *current) {
    Request request = warrant->decision.request;
    request.now = ledger_now(ledger);
    request.edition = EDITION_NEWEST;
    request.lag = ledger_clock_lag(ledger);
    request.is_review = true;
    const Decision today = gate_decide(pool, &warrant->baseline, &warrant->now, &request);

    if (warrant->withdrawal)
        return warrant->withdrawal;
    const char *refutation = refutation_find(pool, warrant);
    if (refutation)
        return refutation;
    if (!digest_equal(&current->digest, &warrant->baseline.digest))
        return "the intent, checks or policy have changed since";
    if (today.verdict != VERDICT_GRANTED)
        return pool_printf(pool, "the gate would now deny (%s)", derive_reason_codes(pool, &today));
    return NULL;
}

bool attest_check_standing(const Ledger *ledger, const DecisionCase *warrant,
                           const Baseline *current, Error *error) {
    SCOPED_POOL(local);
    const char *flaw = find_flaw(local, ledger, warrant, current);

    if (flaw) {
        error_set(error, "the warrant in entry %" PRIu64 " does not stand: %s", warrant->entry.seq,
                  flaw);
        return FAIL_AS_NO(error);
    }

    Digest output;
    EACH (ground, warrant->decision.grounds)
        if (!evidence_check_with_output(ledger, ground->pass, &warrant->snapshot, &output, error))
            return false;
    return true;
}

Buf attest_seal(Pool *pool, const Ledger *ledger, const DecisionCase *warrant, const Key *key) {
    SCOPED_POOL(local);
    const char *verifier = pool_printf(local, "urn:warrant:%s", digest_hex(&ledger->state.first));
    json_t *inputs = json_build("[]");

    EACH (ground, warrant->decision.grounds)
        json_push(inputs,
                  json_build("{s{ss}}", "digest", "sha256", digest_hex(&ground->pass->evidence)));
    json_t *predicate = json_build(
        "{s{ss s{ss}} ss ss so so ss s[s]}", "verifier", "id", verifier, "version", "warrant",
        WARRANT_VERSION, "timeVerified", clock_format(local, warrant->entry.time), "resourceUri",
        pool_printf(local, "%s:snapshot:%s", verifier, digest_hex(&warrant->snapshot)), "policy",
        resource_json("uri", pool_printf(local, "%s:gate:%s", verifier, warrant->action),
                      &warrant->baseline.digest),
        "inputAttestations", inputs, "verificationResult", "PASSED", "verifiedLevels",
        pool_printf(local, "WARRANT_%s", warrant->action));

    /* The snapshot of a merge is not the commit's own, so the commit is then no subject. */
    const Request *request = &warrant->decision.request;
    const char *commit = request->into ? NULL : request->commit;
    json_t *statement = statement_json(&warrant->snapshot, commit, PREDICATE_TYPE, predicate);
    return envelope_seal(pool, ENVELOPE_IN_TOTO, statement, key);
}
