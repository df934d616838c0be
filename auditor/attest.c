#include "auditor/attest.h"

#include "auditor/refutation.h"
#include "base/clock.h"
#include "gatekeeper/gate.h"
#include "ledger/envelope.h"
#include "ledger/evidence.h"

#include <inttypes.h>

static const char PREDICATE_TYPE[] = "https://slsa.dev/verification_summary/v1";

bool attest_check_standing(const Ledger *ledger, const DecisionCase *warrant,
                           const Baseline *current, Error *error) {
    SCOPED_POOL(local);
    Request request = warrant->decision.request;
    request.now = ledger_now(ledger);
    request.edition = EDITION_NEWEST;
    request.lag = ledger_clock_lag(ledger);
    request.is_review = true;
    const Decision today = gate_decide(local, &warrant->baseline, &warrant->now, &request);
    const char *flaw = warrant->withdrawal;
    Digest output;
    if (!flaw)
        flaw = refutation_find(local, warrant);
    if (!flaw && !digest_equal(&current->digest, &warrant->baseline.digest))
        flaw = "the intent, checks or policy have changed since";
    if (!flaw && today.verdict != VERDICT_GRANTED)
        flaw =
            pool_printf(local, "the gate would now deny (%s)", derive_reason_codes(local, &today));
    if (flaw) {
        error_set(error, "the warrant in entry %" PRIu64 " does not stand: %s", warrant->entry.seq,
                  flaw);
        return FAIL_AS_NO(error);
    }
    EACH (ground, warrant->decision.grounds)
        if (!evidence_check(ledger, ground->pass, &warrant->snapshot, &output, error))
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
    return envelope_seal(
        pool, ENVELOPE_IN_TOTO,
        statement_json(&warrant->snapshot,
                       warrant->decision.request.into ? NULL : warrant->decision.request.commit,
                       PREDICATE_TYPE, predicate),
        key);
}
