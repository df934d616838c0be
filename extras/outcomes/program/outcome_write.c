#include "extras/outcomes/program/outcome_write.h"

#include "base/clock.h"
#include "base/text.h"
#include "extras/outcomes/program/json_fractions.h"
#include "extras/outcomes/program/outcome_read.h"
#include "extras/outcomes/program/outcome_signature.h"

#include <inttypes.h>

static const char *const REASONS[] = {
    [OUTCOME_UNVERIFIABLE] = "There is no independent probe, or one was inconclusive.",
    [OUTCOME_WARRANTED] = "Every independent probe matched.",
    [OUTCOME_REFUTED] = "An independent probe found a mismatch.",
};

/* To the format, any one independent match warrants the whole claim. So where a probe has left the
 * claim open, the matches of the rest are inconclusive about it. */
static Match bearing(const WorldOutcome *outcome, const ProbeResult *result) {
    return result->is_independent && outcome->verdict == OUTCOME_UNVERIFIABLE ? MATCH_INCONCLUSIVE
                                                                              : result->match;
}

/* A probe's command and output stay in the project: either may tell what should not travel. */
static json_t *item_json(const WorldOutcome *outcome, const ProbeResult *result,
                         const Probe *probe) {
    return json_build("{ss sb ss ss s{ss ss} ss}", "source", probe->looks_at, "independent",
                      result->is_independent, "probe", probe->id, "expected", probe->statement,
                      "observed", "result", MATCH_NAMES[result->match], "output",
                      result->output.text, "match", MATCH_NAMES[bearing(outcome, result)]);
}

static json_t *probing_json(const OutcomeIssue *issue, const char *time) {
    json_t *evidence = json_build("[]");
    bool has_independent = false;
    EACH (result, issue->outcome->results) {
        has_independent = has_independent || result->is_independent;
        EACH (probe, *issue->probes)
            if (same(probe->id, result->probe))
                json_push(evidence, item_json(issue->outcome, result, probe));
    }
    /* The format has no room for an empty list. */
    if (json_array_size(evidence) == 0)
        json_push(evidence, json_build("{ss sb sn ss}", "source", "none", "independent", false,
                                       "observed", "match", MATCH_NAMES[MATCH_INCONCLUSIVE]));
    return json_build("{ss ss so}", "method", has_independent ? "world-state-probe" : "none",
                      "checked_at", time, "evidence", evidence);
}

static json_t *claim_json(const OutcomeIssue *issue) {
    SCOPED_POOL(local);
    json_t *claim = json_build("{ss ss}", "source", "self-report", "status",
                               issue->claim ? "REPORTED" : "UNREPORTED");
    if (issue->claim) {
        Buf summary = buf_new(local);
        text_add_clean(&summary, issue->claim->data, issue->claim->size, TEXT_LINES);
        json_put(claim, "summary", json_build("s", summary.data));
        json_put(claim, "digest", json_build("s", issue->outcome->claim.text));
    }
    return claim;
}

static json_t *document_json(const OutcomeIssue *issue) {
    SCOPED_POOL(local);
    const WorldOutcome *outcome = issue->outcome;
    const char *time = clock_format(local, outcome->stamp.time);
    const char *issuer = pool_printf(local, "urn:warrant:%s", digest_hex(&issue->ledger));
    json_t *document =
        json_build("{ss ss ss}", "warrant_version", "0", "issued_at", time, "warrant_id",
                   pool_printf(local, "%s:%" PRIu64 ":%" PRIu64, issuer, outcome->warrant,
                               outcome->stamp.seq));
    json_put(document, "issuer",
             json_build("{ss ss}", "id", issuer, "key_id", key_id(issue->key)->text));
    json_put(document, "subject",
             json_build("{ss+ ss ss*}", "id", OUTCOME_FILE_BUILDER, outcome->builder, "name",
                        outcome->builder, "harness", outcome->harness));
    json_put(document, "task_context",
             json_build("{ss ss}", "domain", outcome->domain, "capability", outcome->action));
    json_put(document, "intent",
             json_build("{ss s{ss ss}}", "description",
                        pool_printf(local, "Carry out %s, as entry %" PRIu64 " allows.",
                                    outcome->action, outcome->warrant),
                        "parameters", "action", outcome->action, "snapshot",
                        outcome->snapshot.text));
    json_put(document, "claimed_outcome", claim_json(issue));
    json_put(document, "verification", probing_json(issue, time));
    json_put(document, "verdict",
             json_build("{ss ss}", "value", OUTCOME_NAMES[outcome->verdict], "reasoning",
                        REASONS[outcome->verdict]));
    return document;
}

bool outcome_file_issue(Pool *pool, const OutcomeIssue *issue, Buf *text, Error *error) {
    SCOPED_POOL(local);
    json_t *document = json_own(local, document_json(issue));
    outcome_signature_add(document, issue->key);
    Buf written = canonical_with_fractions(pool, document);
    buf_puts(&written, "\n");
    if (written.size > OUTCOME_FILE_LARGEST)
        return FAIL(error, "the file would be too large to be read again");
    *text = written;
    return true;
}
