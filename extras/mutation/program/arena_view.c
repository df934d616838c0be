#include "extras/mutation/program/arena_view.h"

#include "base/path.h"
#include "extras/mutation/lib/rule.h"
#include "report/gate.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *text;
    Style style;
} Cell;

typedef VEC(Cell) Column;

static void add(Pool *pool, Column *column, Style style, const char *text) {
    VEC_PUSH(pool, column, (Cell){text_clean(pool, text), style});
}

static bool is_judged(const PromiseStanding *promise) {
    EACH (check, promise->checks)
        if ((*check)->label.strength == STRENGTH_JUDGED)
            return true;
    return false;
}

static Column labels_of(Pool *pool, const Baseline *baseline, const Facts *facts) {
    static const char *const FIGURES[] = {"mutation score",  "failed attempts", "checks' time",
                                          "builder",         "builder's runs",  "builder's time",
                                          "reported tokens", "reported cost"};
    const PromiseStanding *promises = standing_of_promises(pool, baseline, facts);
    Column column = {0};
    add(pool, &column, STYLE_BOLD, "");
    add(pool, &column, STYLE_BOLD, "snapshot");
    for (size_t i = 0; i < baseline->intent.promises.count; i++)
        add(pool, &column, STYLE_BOLD,
            pool_printf(pool, "%s%s", baseline->intent.promises.items[i].id,
                        is_judged(&promises[i]) ? " (judged)" : ""));
    add(pool, &column, STYLE_BOLD, "promises kept");
    EACH (gate, baseline->policy.gates)
        add(pool, &column, STYLE_BOLD, pool_printf(pool, "gate %s", gate->name));
    for (size_t i = 0; i < LENGTH(FIGURES); i++)
        add(pool, &column, STYLE_BOLD, FIGURES[i]);
    return column;
}

static void add_figures(Pool *pool, const Baseline *baseline, const Candidate *candidate,
                        Column *column) {
    const Spending *spent = &candidate->spending;
    const MutationRun *mutation = standing_mutation(candidate->facts, &baseline->digest);
    const char *const figures[] = {
        mutation && mutation->mutants > 0
            ? pool_printf(pool, "%" PRIu64 "%%", mutation_score(mutation))
            : NULL,
        pool_printf(pool, "%zu", attempts_totals(candidate->facts, spent->change, false).own),
        pool_printf(pool, "%.1f s", (double)candidate->check_milliseconds / 1000),
        spent->builder,
        spent->builder ? pool_printf(pool, "%" PRIu64, spent->runs) : NULL,
        spent->builder ? pool_printf(pool, "%.1f s", (double)spent->milliseconds / 1000) : NULL,
        spent->has_report ? pool_printf(pool, "%" PRIu64, spent->tokens) : NULL,
        spent->has_report ? pool_printf(pool, "$%.2f", (double)spent->microdollars / 1e6) : NULL};
    for (size_t i = 0; i < LENGTH(figures); i++)
        add(pool, column, figures[i] ? STYLE_PLAIN : STYLE_FAINT, figures[i] ? figures[i] : "-");
}

static Column column_of(Pool *pool, const Baseline *baseline, const Candidate *candidate,
                        const char *heading) {
    const PromiseStanding *promises = standing_of_promises(pool, baseline, candidate->facts);
    Column column = {0};
    size_t kept = 0;
    add(pool, &column, STYLE_BOLD, heading);
    add(pool, &column, STYLE_FAINT, digest_short(pool, &candidate->facts->snapshot));
    for (size_t i = 0; i < baseline->intent.promises.count; i++) {
        kept += promises[i].state == PROMISE_KEPT;
        add(pool, &column, promise_style(promises[i].state),
            PROMISE_STATE_NAMES[promises[i].state]);
    }
    add(pool, &column, STYLE_PLAIN,
        pool_printf(pool, "%zu of %zu", kept, baseline->intent.promises.count));
    for (size_t i = 0; i < baseline->policy.gates.count; i++)
        add(pool, &column, gate_view_style(candidate->decisions[i].verdict),
            GATE_STATES[candidate->decisions[i].verdict]);
    add_figures(pool, baseline, candidate, &column);
    return column;
}

/* Its last name, where that tells it from the others. */
static const char *heading_of(Pool *pool, const Candidates *candidates,
                              const Candidate *candidate) {
    const char *name = path_name(path_normalize(pool, candidate->workspace));
    EACH (other, *candidates)
        if (other != candidate && same(name, path_name(path_normalize(pool, other->workspace))))
            return candidate->workspace;
    return *name ? name : candidate->workspace;
}

static size_t characters_in(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

void arena_print(Out *out, const Baseline *baseline, const Candidates *candidates) {
    SCOPED_POOL(local);
    VEC(Column) columns = {0};
    size_t *widths = pool_alloc(local, candidates->count + 1, sizeof(size_t));
    const Column labels = labels_of(local, baseline, candidates->items[0].facts);
    VEC_PUSH(local, &columns, labels);
    EACH (candidate, *candidates)
        VEC_PUSH(local, &columns,
                 column_of(local, baseline, candidate, heading_of(local, candidates, candidate)));
    for (size_t i = 0; i < columns.count; i++)
        EACH (cell, columns.items[i])
            widths[i] =
                characters_in(cell->text) > widths[i] ? characters_in(cell->text) : widths[i];
    for (size_t row = 0; row < labels.count; row++) {
        bool is_blank = true;
        for (size_t i = 1; i < columns.count; i++)
            is_blank &= same(columns.items[i].items[row].text, "-");
        if (is_blank)
            continue;
        for (size_t i = 0; i < columns.count; i++) {
            const Cell *cell = &columns.items[i].items[row];
            out_part(out, cell->style, "%s%*s", cell->text,
                     i + 1 < columns.count ? (int)(widths[i] - characters_in(cell->text)) + 2 : 0,
                     "");
        }
        out_gap(out);
    }
    approval_warn(out, approval_state(baseline, candidates->items[0].facts));
}

static json_t *candidate_json(const Baseline *baseline, const Candidate *candidate) {
    SCOPED_POOL(local);
    const PromiseStanding *standings = standing_of_promises(local, baseline, candidate->facts);
    const MutationRun *mutation = standing_mutation(candidate->facts, &baseline->digest);
    const Spending *spent = &candidate->spending;
    json_t *promises = json_build("[]");
    json_t *gates = json_build("[]");
    for (size_t i = 0; i < baseline->intent.promises.count; i++)
        json_push(promises, json_build("{ss ss sb}", "id", baseline->intent.promises.items[i].id,
                                       "state", PROMISE_STATE_NAMES[standings[i].state], "judged",
                                       is_judged(&standings[i])));
    for (size_t i = 0; i < baseline->policy.gates.count; i++)
        json_push(gates, json_build("{ss sb}", "action", baseline->policy.gates.items[i].name,
                                    "granted", candidate->decisions[i].verdict == VERDICT_GRANTED));
    return json_build(
        "{ss ss ss so so so so so ss? so so so}", "workspace",
        text_percent_encode(local, candidate->workspace), "snapshot",
        candidate->facts->snapshot.text, "change", spent->change, "promises", promises, "gates",
        gates, "mutation", mutation ? score_json(mutation) : json_null(), "failed_attempts",
        json_count(attempts_totals(candidate->facts, spent->change, false).own),
        "check_milliseconds", json_count(candidate->check_milliseconds), "builder", spent->builder,
        "runs", json_count(spent->runs), "milliseconds", json_count(spent->milliseconds),
        "reported",
        spent->has_report ? json_build("{so so}", "tokens", json_count(spent->tokens),
                                       "microdollars", json_count(spent->microdollars))
                          : json_null());
}

json_t *arena_json(const Baseline *baseline, const Candidates *candidates) {
    json_t *list = json_build("[]");
    EACH (candidate, *candidates)
        json_push(list, candidate_json(baseline, candidate));
    return json_build("{so}", "candidates", list);
}
