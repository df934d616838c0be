#include "extras/outcomes/lib/track_view.h"

#include "base/text.h"

static const char NONE[] = "none";

static void add_count(Pool *pool, Strings *parts, size_t count, const char *name) {
    if (count > 0)
        VEC_PUSH(pool, parts, pool_printf(pool, "%zu %s", count, name));
}

static const char *listed(Pool *pool, const Strings *parts) {
    return parts->count > 0 ? strings_join(pool, parts, ", ") : NONE;
}

static double attempts_per_warrant(const TrackRow *row) {
    return (double)row->attempts / (double)row->warrants;
}

TrackWords track_words(Pool *pool, const TrackRow *row) {
    static const OutcomeVerdict ORDER[] = {OUTCOME_WARRANTED, OUTCOME_REFUTED,
                                           OUTCOME_UNVERIFIABLE};
    const BuilderTrack *track = &row->track;
    Strings outcomes = {0};
    Strings bonds = {0};
    double score = 0;
    double bound = 0;
    for (size_t i = 0; i < LENGTH(ORDER); i++)
        add_count(pool, &outcomes, row->outcomes[ORDER[i]], OUTCOME_NAMES[ORDER[i]]);
    for (BondState state = 0; state < BOND_STATES; state++)
        add_count(pool, &bonds, row->bonds[state], BOND_NAMES[state]);
    TrackWords words = {.where = pool_printf(pool, "in %s", track->domain),
                        .score = NONE,
                        .warrants = NONE,
                        .outcomes = listed(pool, &outcomes),
                        .incidents = NONE,
                        .bonds = listed(pool, &bonds)};
    if (track->harness)
        words.where = pool_printf(pool, "%s, with %s", words.where, track->harness);
    if (track_score(row, &score, &bound))
        words.score = pool_printf(pool, "%.2f, with a lower bound of %.2f", score, bound);
    if (row->warrants > 0)
        words.warrants =
            pool_printf(pool, "%zu, after %s (%.1f for each)", row->warrants,
                        text_count(pool, row->attempts, "attempt"), attempts_per_warrant(row));
    if (row->incidents > 0)
        words.incidents = pool_printf(pool, "%zu", row->incidents);
    return words;
}

void track_print(Out *out, const TrackRows *rows) {
    EACH (row, *rows) {
        SCOPED_POOL(local);
        const TrackWords words = track_words(local, row);
        if (row != rows->items)
            out_gap(out);
        out_part(out, STYLE_BOLD, "%s", row->track.builder);
        out_line(out, STYLE_PLAIN, " %s", words.where);
        out_field(out, "Score", words.score);
        out_field(out, "Outcomes", words.outcomes);
        out_field(out, "Warrants", words.warrants);
        out_field(out, "Incidents", words.incidents);
        out_field(out, "Bonds", words.bonds);
    }
    if (rows->count == 0)
        out_line(out, STYLE_PLAIN, "No warrant is recorded, so no builder has a track record.");
}

static json_t *counts_json(const char *const *names, const size_t *counts) {
    json_t *value = json_build("{}");
    for (size_t i = 0; names[i]; i++)
        json_put(value, names[i], json_count(counts[i]));
    return value;
}

static json_t *row_json(const TrackRow *row, bool by_harness) {
    double score = 0;
    double bound = 0;
    const bool has_score = track_score(row, &score, &bound);
    json_t *value =
        json_build("{ss ss}", "builder", row->track.builder, "domain", row->track.domain);
    if (by_harness)
        json_put(value, "harness", json_text_or_null(row->track.harness));
    json_put(value, "warrants", json_count(row->warrants));
    json_put(value, "attempts", json_count(row->attempts));
    json_put(value, "attempts_per_warrant",
             row->warrants > 0 ? json_real(attempts_per_warrant(row)) : json_null());
    json_put(value, "outcomes", counts_json(OUTCOME_NAMES, row->outcomes));
    json_put(value, "incidents", json_count(row->incidents));
    json_put(value, "bonds", counts_json(BOND_NAMES, row->bonds));
    json_put(value, "score", has_score ? json_real(score) : json_null());
    json_put(value, "lower_bound", has_score ? json_real(bound) : json_null());
    return value;
}

json_t *track_json(const TrackRows *rows, bool by_harness) {
    json_t *list = json_build("[]");
    EACH (row, *rows)
        json_push(list, row_json(row, by_harness));
    return json_build("{so}", "rows", list);
}
