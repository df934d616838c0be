#include "report/results.h"

#include <inttypes.h>
#include <string.h>

static RunRows rows_of(Pool *pool, const Baseline *baseline, const Examination *examination,
                       bool hidden) {
    const bool *pending = pending_promises(pool, baseline, &examination->facts, &(Strings){0});
    RunRows rows = {0};
    EACH (run, examination->run.checks) {
        if (run->check->label.hidden != hidden)
            continue;
        const Evidence *evidence = &run->evidence;
        Row row = row_for(pool, run->check);
        row.isolation = evidence->isolation;
        row.result = evidence->result;
        row.cause = evidence->cause;
        row.words = run->words;
        row.is_pending = check_is_pending(run->check, pending);
        row.is_flaky = standing_of(&examination->facts, run->check).state == CHECK_FLAKY;
        VEC_PUSH(pool, &rows,
                 (RunRow){row, evidence->exit_status, evidence->milliseconds, evidence->output});
    }
    return rows;
}

OpenResults results_open(Pool *pool, const Baseline *baseline, const Examination *examination) {
    const Intent *intent = &baseline->intent;
    const Facts *facts = &examination->facts;
    const bool *pending = pending_promises(pool, baseline, facts, &(Strings){0});
    bool *unmet = pool_alloc(pool, intent->promises.count, sizeof(bool));
    bool *unmet_pending = pool_alloc(pool, intent->promises.count, sizeof(bool));
    bool *flaky = pool_alloc(pool, intent->promises.count, sizeof(bool));
    HiddenCounts hidden = {0};
    EACH (run, examination->run.checks) {
        const bool passed = run->evidence.result == RESULT_PASS;
        const bool failed_before = standing_of(facts, run->check).state == CHECK_FLAKY;
        if (run->check->label.hidden)
            ++*(passed ? &hidden.passed : &hidden.failed);
        EACH (place, run->check->promises) {
            (pending[*place] ? unmet_pending : unmet)[*place] |= !passed;
            flaky[*place] |= failed_before;
        }
    }
    for (size_t i = 0; i < intent->promises.count; i++)
        flaky[i] = flaky[i] && !unmet[i] && !unmet_pending[i];
    return (OpenResults){.snapshot = examination->run.snapshot.digest,
                         .files = examination->run.snapshot.tree->files.count,
                         .entry = examination->entry,
                         .approval = approval_state(baseline, facts),
                         .visible = rows_of(pool, baseline, examination, false),
                         .hidden = hidden,
                         .unmet = promises_marked(pool, intent, unmet),
                         .unmet_pending = promises_marked(pool, intent, unmet_pending),
                         .flaky = promises_marked(pool, intent, flaky)};
}

const PrivateResults *results_private(Pool *pool, const Baseline *baseline,
                                      const Examination *examination) {
    PrivateResults *private = POOL_NEW(pool, PrivateResults);
    private->hidden = rows_of(pool, baseline, examination, true);
    return private;
}

static void print_rows(Out *out, const char *heading, const RunRows *rows) {
    size_t width = 0;
    if (rows->count == 0)
        return;
    EACH (item, *rows)
        if (strlen(item->row.id) > width)
            width = strlen(item->row.id);
    out_gap(out);
    out_line(out, STYLE_BOLD, "%s", heading);
    EACH (item, *rows)
        row_print(out, 2, (int)width, &item->row);
}

void results_print(Out *out, const OpenResults *open, const PrivateResults *private) {
    SCOPED_POOL(local);
    size_t passed = open->hidden.passed;
    const size_t total = open->visible.count + open->hidden.passed + open->hidden.failed;
    EACH (item, open->visible)
        passed += item->row.result == RESULT_PASS;

    out_line(out, STYLE_PLAIN, "Snapshot %s, %s", digest_short(local, &open->snapshot),
             text_count(local, open->files, "file"));
    print_rows(out, "Visible checks", &open->visible);
    if (private)
        print_rows(out, "Hidden checks", &private->hidden);
    else
        hidden_counts_print(out, open->hidden);
    promises_print(out, STYLE_BAD, "Unmet promises", &open->unmet);
    promises_print(out, STYLE_WARNING,
                   "Unmet, but pending: they bind only a gate that delivers them",
                   &open->unmet_pending);
    promises_print(out, STYLE_WARNING,
                   "Met this time, but an earlier failure on this same snapshot stands",
                   &open->flaky);
    out_gap(out);
    out_part(out, open->unmet.count == 0 ? STYLE_GOOD : STYLE_BAD, "%zu of %s passed.", passed,
             text_count(local, total, "check"));
    out_line(out, STYLE_PLAIN, " Recorded as entry %" PRIu64 ".", open->entry);
    approval_warn(out, open->approval);
}

static void add_rows(json_t *list, const RunRows *rows) {
    EACH (item, *rows) {
        json_t *value = row_json(&item->row);
        json_put(value, "output_digest", json_string(item->output.text));
        json_put(value, "exit_status",
                 item->exit_status < 0 ? json_null() : json_count((uint64_t)item->exit_status));
        json_put(value, "milliseconds", json_count(item->milliseconds));
        json_push(list, value);
    }
}

json_t *results_json(const OpenResults *open, const PrivateResults *private) {
    json_t *results = json_build("[]");
    add_rows(results, &open->visible);
    if (private)
        add_rows(results, &private->hidden);
    return json_build(
        "{ss so so so so so ss so}", "snapshot", open->snapshot.text, "results", results, "hidden",
        hidden_counts_json(open->hidden), "unmet", promises_json(&open->unmet), "unmet_pending",
        promises_json(&open->unmet_pending), "flaky", promises_json(&open->flaky), "approval",
        APPROVAL_STATE_NAMES[open->approval], "entry", json_count(open->entry));
}
