#include "extras/mutation/program/arena_view.h"

#include "base/path.h"
#include "extras/mutation/lib/rule.h"
#include "report/gate.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *text;
    Style style;
} TableCell;

typedef VEC(TableCell) Column;

/* The last rows of the table. */
typedef enum {
    FIGURE_SCORE,
    FIGURE_ATTEMPTS,
    FIGURE_CHECK_TIME,
    FIGURE_BUILDER,
    FIGURE_RUNS,
    FIGURE_BUILDER_TIME,
    FIGURE_TOKENS,
    FIGURE_COST,
    FIGURE_COUNT,
} Figure;

static const char *const FIGURE_LABELS[FIGURE_COUNT] = {
    [FIGURE_SCORE] = "mutation score",    [FIGURE_ATTEMPTS] = "failed attempts",
    [FIGURE_CHECK_TIME] = "checks' time", [FIGURE_BUILDER] = "builder",
    [FIGURE_RUNS] = "builder's runs",     [FIGURE_BUILDER_TIME] = "builder's time",
    [FIGURE_TOKENS] = "reported tokens",  [FIGURE_COST] = "reported cost",
};

static void add(Pool *pool, Column *column, Style style, const char *text) {
    VEC_PUSH(pool, column, (TableCell){text_clean(pool, text), style});
}

static bool is_judged(const PromiseStanding *promise) {
    EACH (check, promise->checks)
        if ((*check)->label.strength == STRENGTH_JUDGED)
            return true;
    return false;
}

static Column labels_of(Pool *pool, const Baseline *baseline, const Facts *facts) {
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
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        add(pool, &column, STYLE_BOLD, FIGURE_LABELS[figure]);
    return column;
}

static void add_figures(Pool *pool, const Baseline *baseline, const Candidate *candidate,
                        Column *column) {
    const Spending *spent = &candidate->spending;
    const MutationRun *mutation = standing_mutation(candidate->facts, &baseline->digest);
    const char *figures[FIGURE_COUNT] = {0};
    if (mutation && mutation->mutants > 0)
        figures[FIGURE_SCORE] = pool_printf(pool, "%" PRIu64 "%%", mutation_score(mutation));
    figures[FIGURE_ATTEMPTS] =
        pool_printf(pool, "%zu", attempts_totals(candidate->facts, spent->change, false).own);
    figures[FIGURE_CHECK_TIME] =
        pool_printf(pool, "%.1f s", (double)candidate->check_milliseconds / 1000);
    if (spent->builder) {
        figures[FIGURE_BUILDER] = spent->builder;
        figures[FIGURE_RUNS] = pool_printf(pool, "%" PRIu64, spent->runs);
        figures[FIGURE_BUILDER_TIME] =
            pool_printf(pool, "%.1f s", (double)spent->milliseconds / 1000);
    }
    if (spent->has_report) {
        figures[FIGURE_TOKENS] = pool_printf(pool, "%" PRIu64, spent->tokens);
        figures[FIGURE_COST] = pool_printf(pool, "$%.2f", (double)spent->microdollars / 1e6);
    }

    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (figures[figure])
            add(pool, column, STYLE_PLAIN, figures[figure]);
        else
            add(pool, column, STYLE_FAINT, "-");
    }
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

/* The last part of the workspace's path, unless another candidate has the same. */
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
            if (characters_in(cell->text) > widths[i])
                widths[i] = characters_in(cell->text);
    for (size_t row = 0; row < labels.count; row++) {
        bool is_blank = true;
        for (size_t i = 1; i < columns.count; i++)
            is_blank &= same(columns.items[i].items[row].text, "-");
        if (is_blank)
            continue;
        for (size_t i = 0; i < columns.count; i++) {
            const TableCell *cell = &columns.items[i].items[row];
            const bool is_last = i + 1 == columns.count;
            const size_t padding = is_last ? 0 : widths[i] - characters_in(cell->text) + 2;
            out_part(out, cell->style, "%s%*s", cell->text, (int)padding, "");
        }
        out_gap(out);
    }
    approval_warn(out, approval_state(baseline, candidates->items[0].facts));
}

static json_t *reported_json(const Spending *spent) {
    if (!spent->has_report)
        return json_null();
    return json_build("{so so}", "tokens", json_count(spent->tokens), "microdollars",
                      json_count(spent->microdollars));
}

static json_t *candidate_json(const Baseline *baseline, const Candidate *candidate) {
    SCOPED_POOL(local);
    const PromiseStanding *standings = standing_of_promises(local, baseline, candidate->facts);
    const MutationRun *mutation = standing_mutation(candidate->facts, &baseline->digest);
    const Spending *spent = &candidate->spending;
    json_t *promises = json_build("[]");
    json_t *gates = json_build("[]");
    for (size_t i = 0; i < baseline->intent.promises.count; i++) {
        json_t *item = json_build("{}");
        json_put(item, "id", json_string(baseline->intent.promises.items[i].id));
        json_put(item, "state", json_string(PROMISE_STATE_NAMES[standings[i].state]));
        json_put(item, "judged", json_boolean(is_judged(&standings[i])));
        json_push(promises, item);
    }
    for (size_t i = 0; i < baseline->policy.gates.count; i++)
        json_push(gates, json_build("{ss sb}", "action", baseline->policy.gates.items[i].name,
                                    "granted", candidate->decisions[i].verdict == VERDICT_GRANTED));

    json_t *object = json_build("{}");
    json_put(object, "workspace", json_string(text_percent_encode(local, candidate->workspace)));
    json_put(object, "snapshot", json_string(candidate->facts->snapshot.text));
    json_put(object, "change", json_string(spent->change));
    json_put(object, "promises", promises);
    json_put(object, "gates", gates);
    json_put(object, "mutation", mutation ? score_json(mutation) : json_null());
    json_put(object, "failed_attempts",
             json_count(attempts_totals(candidate->facts, spent->change, false).own));
    json_put(object, "check_milliseconds", json_count(candidate->check_milliseconds));
    json_put(object, "builder", json_text_or_null(spent->builder));
    json_put(object, "runs", json_count(spent->runs));
    json_put(object, "milliseconds", json_count(spent->milliseconds));
    json_put(object, "reported", reported_json(spent));
    return object;
}

json_t *arena_json(const Baseline *baseline, const Candidates *candidates) {
    json_t *list = json_build("[]");
    EACH (candidate, *candidates)
        json_push(list, candidate_json(baseline, candidate));
    return json_build("{so}", "candidates", list);
}
