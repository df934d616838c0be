#include "extras/outcomes/lib/outcome_entry.h"

const char *const MATCH_NAMES[] = {"inconclusive", "match", "mismatch", NULL};
const char *const OUTCOME_NAMES[] = {"unverifiable", "warranted", "refuted", NULL};

OutcomeVerdict outcome_derive(const ProbeResults *results) {
    size_t matches = 0;
    size_t independent = 0;
    EACH (result, *results) {
        if (result->is_independent && result->match == MATCH_NO)
            return OUTCOME_REFUTED;
        independent += result->is_independent;
        matches += result->is_independent && result->match == MATCH_YES;
    }
    return independent > 0 && matches == independent ? OUTCOME_WARRANTED : OUTCOME_UNVERIFIABLE;
}

json_t *outcome_json(const WorldOutcome *outcome) {
    json_t *results = json_build("[]");
    EACH (result, outcome->results)
        json_push(results, json_build("{ss sb ss ss}", "probe", result->probe, "independent",
                                      result->is_independent, "match", MATCH_NAMES[result->match],
                                      "output", result->output.text));
    return json_build(
        "{so ss ss ss ss ss ss? ss so ss ss? ss?}", "warrant", json_count(outcome->warrant),
        "action", outcome->action, "snapshot", outcome->snapshot.text, "baseline",
        outcome->baseline.text, "probes", outcome->probes.text, "builder", outcome->builder,
        "harness", outcome->harness, "domain", outcome->domain, "results", results, "verdict",
        OUTCOME_NAMES[outcome->verdict], "claim",
        outcome->claim.text[0] ? outcome->claim.text : NULL, "incident", outcome->incident);
}

bool outcome_read(Pool *pool, const Entry *entry, WorldOutcome *outcome) {
    const json_t *data = entry->data;
    const json_t *results = json_object_get(data, "results");
    const char *verdict = NULL;
    *outcome = (WorldOutcome){.stamp = stamp_of(entry),
                              .harness = json_string_value(json_object_get(data, "harness")),
                              .incident = json_string_value(json_object_get(data, "incident"))};
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *value = json_array_get(results, i);
        const int match =
            term_find(MATCH_NAMES, json_string_value(json_object_get(value, "match")));
        ProbeResult result = {.is_independent = json_is_true(json_object_get(value, "independent")),
                              .match = (Match)match};
        if (match < 0 || !json_get_text(value, "probe", &result.probe) ||
            !json_get_digest(value, "output", &result.output))
            return false;
        VEC_PUSH(pool, &outcome->results, result);
    }
    outcome->verdict = outcome_derive(&outcome->results);
    return json_get_count(data, "warrant", &outcome->warrant) &&
           json_get_text(data, "action", &outcome->action) &&
           json_get_digest(data, "snapshot", &outcome->snapshot) &&
           json_get_digest(data, "baseline", &outcome->baseline) &&
           json_get_digest(data, "probes", &outcome->probes) &&
           json_get_text(data, "builder", &outcome->builder) &&
           json_get_text(data, "domain", &outcome->domain) &&
           json_get_text(data, "verdict", &verdict) &&
           same(verdict, OUTCOME_NAMES[outcome->verdict]) &&
           (json_is_null(json_object_get(data, "claim")) ||
            json_get_digest(data, "claim", &outcome->claim));
}
