#include "extras/outcomes/program/outcome_view.h"

#include <inttypes.h>

static void print_probe(Out *out, const Probe *probe, const ProbeResult *result) {
    static const Style STYLES[] = {
        [MATCH_INCONCLUSIVE] = STYLE_WARNING, [MATCH_YES] = STYLE_GOOD, [MATCH_NO] = STYLE_BAD};
    enum { INDENT = 16 };
    SCOPED_POOL(local);
    out_part(out, STYLES[result->match], "  %-12s", MATCH_NAMES[result->match]);
    out_line(out, STYLE_PLAIN, "  %s  %s (%s; from %s%s)", probe->id,
             text_flatten(local, probe->statement), text_list(local, &probe->covers),
             probe->looks_at,
             probe->is_independent ? "" : "; not independent, so it does not count");
    if (result->match != MATCH_YES)
        out_quote(out, INDENT, result->words);
}

/* A refutation slashes only the bonds of its own snapshot and probes. */
static void warn_of_held_bonds(Out *out, const WorldOutcome *outcome, const Bonds *bonds) {
    EACH (bond, bonds->bonds) {
        if (!same(bond->action, outcome->action) ||
            bond_state(bond, outcome->stamp.time) != BOND_HELD)
            continue;
        const bool is_same_snapshot = digest_equal(&bond->snapshot, &outcome->snapshot);
        out_line(out, STYLE_WARNING,
                 "%s's bond of %" PRIu64 " is for %s, and is still held. To slash it: warrant "
                 "incident add ID TEXT --warrant %" PRIu64,
                 bond->builder, bond->amount,
                 is_same_snapshot ? "the probes as they were" : "an earlier snapshot",
                 bond->warrant);
    }
}

void outcome_print(Out *out, const Probes *probes, const WorldOutcome *outcome,
                   const Bonds *bonds) {
    static const char *const HEADLINES[] = {[OUTCOME_UNVERIFIABLE] = "UNVERIFIABLE",
                                            [OUTCOME_WARRANTED] = "WARRANTED",
                                            [OUTCOME_REFUTED] = "REFUTED"};
    static const Style STYLES[] = {[OUTCOME_UNVERIFIABLE] = STYLE_WARNING,
                                   [OUTCOME_WARRANTED] = STYLE_GOOD,
                                   [OUTCOME_REFUTED] = STYLE_BAD};
    SCOPED_POOL(local);
    out_part(out, STYLES[outcome->verdict], "%s", HEADLINES[outcome->verdict]);
    out_line(out, STYLE_PLAIN, "  the outcome of %s, for snapshot %s by %s (entry %" PRIu64 ")",
             outcome->action, digest_short(local, &outcome->snapshot), outcome->builder,
             outcome->warrant);
    out_gap(out);
    EACH (result, outcome->results)
        EACH (probe, *probes)
            if (same(probe->id, result->probe))
                print_probe(out, probe, result);
    if (outcome->results.count == 0)
        out_line(out, STYLE_PLAIN, "  The policy has no probe for this gate.");
    out_gap(out);
    if (outcome->claim.text[0] != '\0')
        out_line(out, STYLE_PLAIN, "The builder's claim is kept, and is no evidence.");
    EACH (bond, bonds->bonds)
        if (bond->settled == outcome->stamp.seq)
            out_line(out, STYLE_PLAIN, "%s's bond of %" PRIu64 " is %s.", bond->builder,
                     bond->amount, BOND_NAMES[bond->state]);
    if (outcome->verdict == OUTCOME_REFUTED)
        warn_of_held_bonds(out, outcome, bonds);
    if (outcome->incident)
        out_line(
            out, STYLE_BAD,
            "The incident %s stops %s until a check guards against it, or a principal closes it.",
            outcome->incident, outcome->action);
    out_line(out, STYLE_PLAIN, "The outcome is entry %" PRIu64 ".", outcome->stamp.seq);
}

json_t *outcome_view_json(const WorldOutcome *outcome, const Bonds *bonds) {
    json_t *value = outcome_json(outcome);
    json_t *settled = json_build("[]");
    for (size_t i = 0; i < outcome->results.count; i++) {
        json_t *result = json_array_get(json_object_get(value, "results"), i);
        json_put(result, "output_digest", json_string(outcome->results.items[i].output.text));
        json_put(result, "output", json_string(outcome->results.items[i].words));
    }
    EACH (bond, bonds->bonds)
        if (bond->settled == outcome->stamp.seq)
            json_push(settled, bond_json(bond, outcome->stamp.time));
    json_put(value, "bonds", settled);
    json_put(value, "entry", json_count(outcome->stamp.seq));
    return value;
}
