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
    if (independent > 0 && matches == independent)
        return OUTCOME_WARRANTED;
    return OUTCOME_UNVERIFIABLE;
}

json_t *outcome_json(const WorldOutcome *outcome) {
    json_t *results = json_build("[]");
    EACH (result, outcome->results) {
        json_t *item = json_build("{}");
        json_put(item, "probe", json_string(result->probe));
        json_put(item, "independent", json_boolean(result->is_independent));
        json_put(item, "match", json_string(MATCH_NAMES[result->match]));
        json_put(item, "output", json_string(result->output.text));
        json_push(results, item);
    }

    json_t *object = json_build("{}");
    json_put(object, "warrant", json_count(outcome->warrant));
    json_put(object, "action", json_string(outcome->action));
    json_put(object, "snapshot", json_string(outcome->snapshot.text));
    json_put(object, "baseline", json_string(outcome->baseline.text));
    json_put(object, "probes", json_string(outcome->probes.text));
    json_put(object, "builder", json_string(outcome->builder));
    json_put(object, "harness", json_text_or_null(outcome->harness));
    json_put(object, "domain", json_string(outcome->domain));
    json_put(object, "results", results);
    json_put(object, "verdict", json_string(OUTCOME_NAMES[outcome->verdict]));
    json_put(object, "claim",
             *outcome->claim.text ? json_string(outcome->claim.text) : json_null());
    json_put(object, "incident", json_text_or_null(outcome->incident));
    return object;
}

static bool read_claim(const json_t *data, Digest *claim) {
    if (json_is_null(json_object_get(data, "claim")))
        return true;
    return json_get_digest(data, "claim", claim);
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
        if (match < 0)
            return false;
        if (!json_get_text(value, "probe", &result.probe))
            return false;
        if (!json_get_digest(value, "output", &result.output))
            return false;
        VEC_PUSH(pool, &outcome->results, result);
    }
    outcome->verdict = outcome_derive(&outcome->results);
    if (!json_get_count(data, "warrant", &outcome->warrant))
        return false;
    if (!json_get_text(data, "action", &outcome->action))
        return false;
    if (!json_get_digest(data, "snapshot", &outcome->snapshot))
        return false;
    if (!json_get_digest(data, "baseline", &outcome->baseline))
        return false;
    if (!json_get_digest(data, "probes", &outcome->probes))
        return false;
    if (!json_get_text(data, "builder", &outcome->builder))
        return false;
    if (!json_get_text(data, "domain", &outcome->domain))
        return false;
    if (!json_get_text(data, "verdict", &verdict))
        return false;
    if (!same(verdict, OUTCOME_NAMES[outcome->verdict]))
        return false;
    return read_claim(data, &outcome->claim);
}
