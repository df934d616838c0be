#include "report/status.h"

#include "base/clock.h"

#include <inttypes.h>

enum { STATE_WIDTH = 11, DETAIL_INDENT = 15 };

static void add_check(Pool *pool, const StatusSource *source, const Check *check,
                      const bool *pending, PromiseRow *promise) {
    const Standing standing = standing_of(source->facts, check);
    const Finding *finding = standing_finding(&standing);
    if (!finding) {
        VEC_PUSH(pool, &promise->unrun, check->label.id);
        return;
    }
    Row row = row_for(pool, check);
    row.isolation = finding->isolation;
    row.result = finding->result;
    row.cause = finding->cause;
    row.words = source->words[check - source->baseline->checks.items];
    row.is_pending = check_is_pending(check, pending);
    row.is_flaky = standing.state == CHECK_FLAKY;
    VEC_PUSH(pool, &promise->results, row);
}

/* As the gates see them, for which a promise that --delivers names is not pending. */
static const bool *find_pending(Pool *pool, const StatusSource *source) {
    return pending_promises(pool, source->baseline, source->facts,
                            &source->decisions[0].request.delivers);
}

static PromiseRows promise_rows(Pool *pool, const StatusSource *source, bool with_hidden) {
    const Baseline *baseline = source->baseline;
    const PromiseStanding *standings = standing_of_promises(pool, baseline, source->facts);
    const bool *pending = find_pending(pool, source);
    PromiseRows rows = {0};
    for (size_t i = 0; i < baseline->intent.promises.count; i++) {
        PromiseRow row = {.promise = &baseline->intent.promises.items[i],
                          .state = standings[i].state,
                          .is_pending = pending[i]};
        EACH (check, standings[i].checks)
            if (with_hidden || !(*check)->label.hidden)
                add_check(pool, source, *check, pending, &row);
        VEC_PUSH(pool, &rows, row);
    }
    return rows;
}

/* Unless a promise is broken, its state must not depend on which hidden checks cover it: that
 * would tell a builder where nobody is looking. */
static void restate_for_builder(PromiseRow *row, bool hidden_all_ran) {
    EACH (result, row->results)
        row_withhold_secrets(result);
    if (row->state == PROMISE_BROKEN)
        return;
    bool is_kept = hidden_all_ran && row->unrun.count == 0;
    EACH (result, row->results)
        is_kept &= result->result == RESULT_PASS;
    row->is_undisclosed = is_kept && row->results.count == 0;
    row->state = is_kept && !row->is_undisclosed ? PROMISE_KEPT : PROMISE_UNCHECKED;
}

/* A principal answers by changing the intent, so an approval ends those asked before it. */
static Questions questions_of(Pool *pool, const Facts *facts, const char *change) {
    Questions questions = {0};
    EACH (question, facts->questions)
        if (question->stamp.seq > facts->approvals.latest.stamp.seq &&
            (!change || same(question->change, change)))
            VEC_PUSH(pool, &questions, *question);
    return questions;
}

OpenStatus status_open(Pool *pool, const StatusSource *source) {
    const Baseline *baseline = source->baseline;
    const Facts *facts = source->facts;
    OpenStatus open = {.name = source->name,
                       .snapshot = facts->snapshot,
                       .commit = source->decisions[0].request.commit,
                       .into = source->decisions[0].request.into,
                       .approval = approval_state(baseline, facts),
                       .promises = promise_rows(pool, source, false),
                       .questions = questions_of(pool, facts, source->change)};
    const bool *pending = find_pending(pool, source);
    bool hidden_all_ran = true;
    bool pending_all_ran = true; /* those run for a builder only under --delivers */
    EACH (check, baseline->checks) {
        const CheckState state = standing_of(facts, check).state;
        if (!check->label.hidden)
            continue;
        const bool has_run = state != CHECK_UNRUN && state != CHECK_ERRORED;
        if (check_is_pending(check, pending))
            pending_all_ran &= has_run;
        else
            hidden_all_ran &= has_run;
        if (state != CHECK_UNRUN)
            ++*(state == CHECK_PASSED ? &open.hidden.passed : &open.hidden.failed);
    }
    EACH (row, open.promises)
        restate_for_builder(row, hidden_all_ran && (pending_all_ran || !row->is_pending));
    for (size_t i = 0; i < baseline->policy.gates.count; i++)
        VEC_PUSH(pool, &open.gates,
                 gate_view_open(pool, baseline, facts, &source->decisions[i], 0));
    const IncidentRows incidents = incidents_view(pool, &baseline->checks, facts);
    EACH (row, incidents)
        if (row->state == INCIDENT_OPEN)
            VEC_PUSH(pool, &open.incidents,
                     (OpenIncident){row->incident->id, row->incident->promises});
    return open;
}

const PrivateStatus *status_private(Pool *pool, const StatusSource *source) {
    PrivateStatus *private = POOL_NEW(pool, PrivateStatus);
    *private = (PrivateStatus){promise_rows(pool, source, true),
                               source->decisions,
                               {0},
                               {0},
                               questions_of(pool, source->facts, NULL),
                               controls_in_force(source->facts, &source->baseline->digest),
                               {0}};
    EACH_EXTRA (extra)
        if (extra_views(extra)->score)
            VEC_PUSH(pool, &private->scores,
                     extra_views(extra)->score(pool, source->baseline, source->facts));
    const IncidentRows all = incidents_view(pool, &source->baseline->checks, source->facts);
    EACH (row, all)
        VEC_PUSH(pool, row->state == INCIDENT_OPEN ? &private->incidents : &private->settled, *row);
    return private;
}

const char *status_state_name(const PromiseRow *row) {
    return row->is_undisclosed ? "undisclosed" : PROMISE_STATE_NAMES[row->state];
}

static WordedReasons reasons_of(Pool *pool, const OpenStatus *open, const PrivateStatus *private,
                                size_t gate) {
    return private ? reasons_for_principal(pool, &private->decisions[gate].reasons)
                   : open->gates.items[gate].reasons;
}

/* A check that breaks several promises is quoted under the first. */
static void print_promise(Out *out, Pool *pool, const PromiseRow *row, bool is_private,
                          Map *quoted) {
    bool is_unsandboxed = false;
    Strings judges = {0};
    EACH (result, row->results) {
        is_unsandboxed |= result->isolation == ISOLATION_NONE;
        if (result->strength == STRENGTH_JUDGED)
            VEC_PUSH(pool, &judges, result->id);
    }
    out_part(out, row->is_undisclosed ? STYLE_FAINT : promise_style(row->state), "  %-*s",
             STATE_WIDTH, status_state_name(row));
    out_part(out, STYLE_BOLD, "  %s", row->promise->id);
    out_part(out, STYLE_PLAIN, "  %s", row->promise->text);
    out_line(out, STYLE_FAINT, "%s%s%s", row->is_pending ? " (pending)" : "",
             judges.count > 0 ? pool_printf(pool, " (judged by %s)", text_list(pool, &judges)) : "",
             is_unsandboxed ? " (checked without a sandbox)" : "");
    EACH (result, row->results) {
        Row shown = *result;
        if (!map_add(pool, quoted, shown.id))
            shown.words = NULL;
        if (shown.result != RESULT_PASS)
            row_print(out, DETAIL_INDENT, 0, &shown);
    }
    if (row->state != PROMISE_UNCHECKED || !is_private)
        return;
    if (row->unrun.count > 0)
        out_line(out, STYLE_FAINT, "%*snot run on this snapshot: %s", DETAIL_INDENT, "",
                 text_list(pool, &row->unrun));
    else if (row->results.count == 0)
        out_line(out, STYLE_FAINT, "%*sno check covers it", DETAIL_INDENT, "");
}

static void print_promises(Out *out, const PromiseRows *rows, bool is_private) {
    SCOPED_POOL(local);
    size_t counts[PROMISE_BROKEN + 1] = {0};
    size_t undisclosed = 0;
    Map quoted = {0};
    EACH (row, *rows)
        ++*(row->is_undisclosed ? &undisclosed : &counts[row->state]);
    out_part(out, STYLE_PLAIN, "Promises: %zu kept, %zu broken, %zu unchecked",
             counts[PROMISE_KEPT], counts[PROMISE_BROKEN], counts[PROMISE_UNCHECKED]);
    if (undisclosed > 0)
        out_part(out, STYLE_PLAIN, ", %zu undisclosed (no visible check, and not found broken)",
                 undisclosed);
    out_gap(out);
    EACH (row, *rows) {
        const char *section = row->promise->section;
        if (row == rows->items || !same(section, row[-1].promise->section)) {
            out_gap(out);
            out_line(out, STYLE_BOLD, "%s", *section ? section : "Promises");
        }
        print_promise(out, local, row, is_private, &quoted);
    }
}

static void print_incidents(Out *out, const OpenStatus *open, const PrivateStatus *private) {
    SCOPED_POOL(local);
    out_gap(out);
    out_part(out, STYLE_BOLD, "Open incidents");
    out_line(out, STYLE_PLAIN, "%s", open->incidents.count == 0 ? ": none" : "");
    if (private) {
        EACH (row, private->incidents)
            incident_row_print(out, row);
        return;
    }
    EACH (incident, open->incidents)
        out_line(out, STYLE_PLAIN, "  %s%s%s", incident->id,
                 incident->promises.count > 0 ? ", which concerns " : "",
                 text_list(local, &incident->promises));
}

static void print_questions(Out *out, const Questions *questions) {
    if (questions->count == 0)
        return;
    out_gap(out);
    out_line(out, STYLE_BOLD, "Builders' questions since the last approval");
    EACH (question, *questions) {
        out_line(out, STYLE_PLAIN, "  Entry %" PRIu64 "%s%s, from %s", question->stamp.seq,
                 question->promise ? ", on " : "", question->promise ? question->promise : "",
                 question->change);
        out_quote(out, 4, question->text);
    }
}

static json_t *questions_json(const Questions *questions) {
    SCOPED_POOL(local);
    json_t *list = json_build("[]");
    EACH (question, *questions)
        json_push(list,
                  json_build("{so ss ss ss? ss}", "entry", json_count(question->stamp.seq), "time",
                             clock_format(local, question->stamp.time), "change", question->change,
                             "promise", question->promise, "question", question->text));
    return list;
}

static bool has_measures(const PrivateStatus *private) {
    EACH (score, private->scores)
        if (score->text)
            return true;
    return private->controls != NULL;
}

static void print_check_quality(Out *out, const PrivateStatus *private) {
    if (!private || !has_measures(private))
        return;
    out_gap(out);
    out_line(out, STYLE_BOLD, "The checks themselves");
    if (private->controls)
        out_line(out, private->controls->is_sound ? STYLE_PLAIN : STYLE_BAD,
                 "  They %s their controls (entry %" PRIu64 ").",
                 private->controls->is_sound ? "pass" : "do not pass",
                 private->controls->stamp.seq);
    EACH (score, private->scores)
        if (score->text)
            out_line(out, STYLE_PLAIN, "  %s: %s (entry %" PRIu64 ").", score->title, score->text,
                     score->stamp.seq);
}

/* Else "would grant" could be taken for the answer to the task at hand. */
static void print_undelivered(Out *out, const PromiseRows *rows) {
    SCOPED_POOL(local);
    Strings broken = {0};
    EACH (row, *rows)
        if (row->is_pending && row->state == PROMISE_BROKEN)
            VEC_PUSH(local, &broken, row->promise->id);
    if (broken.count > 0)
        out_line(out, STYLE_WARNING, "  These verdicts leave out what is pending and not kept: %s.",
                 text_list(local, &broken));
}

void status_print(Out *out, const OpenStatus *open, const PrivateStatus *private,
                  const WhatChanged *changes) {
    SCOPED_POOL(local);
    out_part(out, STYLE_BOLD, "%s", open->name);
    out_line(out, STYLE_PLAIN, ", snapshot %s",
             snapshot_text(local, &open->snapshot, open->commit, open->into));
    approval_warn(out, open->approval);
    print_promises(out, private ? &private->promises : &open->promises, private != NULL);
    if (!private)
        hidden_counts_print(out, open->hidden);
    print_check_quality(out, private);
    out_gap(out);
    what_changed_print(out, changes);
    out_line(out, STYLE_BOLD, "Gates");
    for (size_t i = 0; i < open->gates.count; i++) {
        const OpenGateView *gate = &open->gates.items[i];
        const WordedReasons reasons = reasons_of(local, open, private, i);
        out_part(out, gate_view_style(gate->verdict), "  %-*s", STATE_WIDTH,
                 GATE_STATES[gate->verdict]);
        out_line(out, STYLE_BOLD, "  %s", gate->action);
        reasons_view_print(out, DETAIL_INDENT, &reasons);
    }
    print_undelivered(out, private ? &private->promises : &open->promises);
    print_incidents(out, open, private);
    print_questions(out, private ? &private->questions : &open->questions);
}

static json_t *promise_json(const PromiseRow *row) {
    json_t *results = json_build("[]");
    EACH (result, row->results)
        json_push(results, row_json(result));
    return json_build("{ss ss ss ss sb so so}", "id", row->promise->id, "state",
                      status_state_name(row), "text", row->promise->text, "section",
                      row->promise->section, "pending", row->is_pending, "results", results,
                      "not_run", json_strings(&row->unrun));
}

json_t *status_json(const OpenStatus *open, const PrivateStatus *private) {
    SCOPED_POOL(local);
    json_t *promises = json_build("[]");
    json_t *gates = json_build("[]");
    json_t *incidents = json_build("[]");
    const PromiseRows *rows = private ? &private->promises : &open->promises;
    EACH (row, *rows)
        json_push(promises, promise_json(row));
    for (size_t i = 0; i < open->gates.count; i++) {
        const OpenGateView *gate = &open->gates.items[i];
        const WordedReasons reasons = reasons_of(local, open, private, i);
        json_push(gates, json_build("{ss sb sb so}", "action", gate->action, "granted",
                                    gate->verdict == VERDICT_GRANTED, "overridden",
                                    gate->verdict == VERDICT_OVERRIDDEN, "reasons",
                                    reasons_view_json(&reasons)));
    }
    for (size_t i = 0; i < open->incidents.count; i++) {
        const OpenIncident *incident = &open->incidents.items[i];
        json_push(incidents, private ? incident_row_json(&private->incidents.items[i])
                                     : json_build("{ss so}", "id", incident->id, "promises",
                                                  json_strings(&incident->promises)));
    }
    json_t *value = json_build(
        "{ss? ss ss ss so so so so so}", "commit", open->commit, "project", open->name, "snapshot",
        open->snapshot.text, "approval", APPROVAL_STATE_NAMES[open->approval], "promises", promises,
        "hidden", hidden_counts_json(open->hidden), "gates", gates, "incidents", incidents,
        "questions", questions_json(private ? &private->questions : &open->questions));
    if (private && private->controls)
        json_put(value, "controls",
                 json_build("{so sb}", "entry", json_count(private->controls->stamp.seq), "sound",
                            private->controls->is_sound));
    if (private)
        EACH (score, private->scores)
            if (score->value)
                json_put(value, score->key, json_incref(score->value));
    return value;
}
