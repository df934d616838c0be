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
static Match match_to_publish(const WorldOutcome *outcome, const ProbeResult *result) {
    if (result->is_independent && outcome->verdict == OUTCOME_UNVERIFIABLE)
        return MATCH_INCONCLUSIVE;
    return result->match;
}

/* A probe's command and output stay in the project: either may tell what should not travel. */
static json_t *item_json(const WorldOutcome *outcome, const ProbeResult *result,
                         const Probe *probe) {
    json_t *object = json_build("{}");
    json_put(object, "source", json_string(probe->looks_at));
    json_put(object, "independent", json_boolean(result->is_independent));
    json_put(object, "probe", json_string(probe->id));
    json_put(object, "expected", json_string(probe->statement));
    json_put(
        object, "observed",
        json_build("{ss ss}", "result", MATCH_NAMES[result->match], "output", result->output.text));
    json_put(object, "match", json_string(MATCH_NAMES[match_to_publish(outcome, result)]));
    return object;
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
    if (json_array_size(evidence) == 0) {
        json_t *item = json_build("{}");
        json_put(item, "source", json_string("none"));
        json_put(item, "independent", json_false());
        json_put(item, "observed", json_null());
        json_put(item, "match", json_string(MATCH_NAMES[MATCH_INCONCLUSIVE]));
        json_push(evidence, item);
    }

    json_t *object = json_build("{}");
    json_put(object, "method", json_string(has_independent ? "world-state-probe" : "none"));
    json_put(object, "checked_at", json_string(time));
    json_put(object, "evidence", evidence);
    return object;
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

static json_t *subject_json(const WorldOutcome *outcome) {
    json_t *subject = json_build("{}");
    json_put(subject, "id", json_build("s+", OUTCOME_FILE_BUILDER, outcome->builder));
    json_put(subject, "name", json_string(outcome->builder));
    if (outcome->harness)
        json_put(subject, "harness", json_string(outcome->harness));
    return subject;
}

static json_t *intent_json(const WorldOutcome *outcome) {
    SCOPED_POOL(local);
    const char *description = pool_printf(local, "Carry out %s, as entry %" PRIu64 " allows.",
                                          outcome->action, outcome->warrant);
    json_t *parameters =
        json_build("{ss ss}", "action", outcome->action, "snapshot", outcome->snapshot.text);
    return json_build("{ss so}", "description", description, "parameters", parameters);
}

static json_t *document_json(const OutcomeIssue *issue) {
    SCOPED_POOL(local);
    const WorldOutcome *outcome = issue->outcome;
    const char *time = clock_format(local, outcome->stamp.time);
    const char *issuer = pool_printf(local, "urn:warrant:%s", digest_hex(&issue->ledger));

    json_t *document = json_build("{}");
    json_put(document, "warrant_version", json_string("0"));
    json_put(document, "issued_at", json_string(time));
    json_put(document, "warrant_id",
             json_string(pool_printf(local, "%s:%" PRIu64 ":%" PRIu64, issuer, outcome->warrant,
                                     outcome->stamp.seq)));
    json_put(document, "issuer",
             json_build("{ss ss}", "id", issuer, "key_id", key_id(issue->key)->text));
    json_put(document, "subject", subject_json(outcome));
    json_put(document, "task_context",
             json_build("{ss ss}", "domain", outcome->domain, "capability", outcome->action));
    json_put(document, "intent", intent_json(outcome));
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
    Buf written = json_fractions_canonical(pool, document);
    buf_puts(&written, "\n");
    if (written.size > OUTCOME_FILE_LARGEST)
        return FAIL(error, "the file would be too large to be read again");
    *text = written;
    return true;
}
