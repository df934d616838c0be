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

/* The pending promises as the gates see them: a promise that --delivers names is not pending. */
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
    row->state = PROMISE_UNCHECKED;
    row->is_undisclosed = is_kept && row->results.count == 0;
    if (is_kept && !row->is_undisclosed)
        row->state = PROMISE_KEPT;
}

/* The open questions of one change, or with NULL of all. A principal answers by changing the
 * intent, so an approval closes the questions that were asked before it. */
static Questions questions_of(Pool *pool, const Facts *facts, const char *change) {
    Questions questions = {0};
    EACH (question, facts->questions) {
        const bool is_open = question->stamp.seq > facts->approvals.latest.stamp.seq;
        if (is_open && (!change || same(question->change, change)))
            VEC_PUSH(pool, &questions, *question);
    }
    return questions;
}

/* All that a builder's report may depend on of the hidden checks, besides broken promises. */
typedef struct {
    HiddenCounts counts;
    bool binding_all_ran;
    bool pending_all_ran; /* pending checks run for a builder only under --delivers */
} HiddenSummary;

static HiddenSummary summarize_hidden(Pool *pool, const StatusSource *source) {
    const bool *pending = find_pending(pool, source);
    HiddenSummary hidden = {.binding_all_ran = true, .pending_all_ran = true};
    EACH (check, source->baseline->checks) {
        if (!check->label.hidden)
            continue;
        const CheckState state = standing_of(source->facts, check).state;
        const bool has_run = state != CHECK_UNRUN && state != CHECK_ERRORED;
        if (check_is_pending(check, pending))
            hidden.pending_all_ran &= has_run;
        else
            hidden.binding_all_ran &= has_run;
        if (state != CHECK_UNRUN)
            hidden_counts_add(&hidden.counts, state == CHECK_PASSED);
    }
    return hidden;
}

OpenStatus status_open(Pool *pool, const StatusSource *source) {
    const Baseline *baseline = source->baseline;
    const Facts *facts = source->facts;
    const HiddenSummary hidden = summarize_hidden(pool, source);
    OpenStatus open = {.name = source->name,
                       .snapshot = facts->snapshot,
                       .commit = source->decisions[0].request.commit,
                       .into = source->decisions[0].request.into,
                       .approval = approval_state(baseline, facts),
                       .promises = promise_rows(pool, source, false),
                       .hidden = hidden.counts,
                       .questions = questions_of(pool, facts, source->change)};
    EACH (row, open.promises) {
        const bool awaits_pending = row->is_pending && !hidden.pending_all_ran;
        restate_for_builder(row, hidden.binding_all_ran && !awaits_pending);
    }
    for (size_t i = 0; i < baseline->policy.gates.count; i++)
        VEC_PUSH(pool, &open.gates,
                 gate_view_open(pool, baseline, facts, &source->decisions[i], 0));

    const IncidentRows incidents = incidents_view(pool, &baseline->checks, facts);
    EACH (row, incidents)
        if (row->state == INCIDENT_OPEN)
            VEC_PUSH(pool, &open.incidents,
                     (OpenIncident){.id = row->incident->id, .promises = row->incident->promises});
    return open;
}

const PrivateStatus *status_private(Pool *pool, const StatusSource *source) {
    PrivateStatus *private = POOL_NEW(pool, PrivateStatus);
    *private =
        (PrivateStatus){.promises = promise_rows(pool, source, true),
                        .decisions = source->decisions,
                        .questions = questions_of(pool, source->facts, NULL),
                        .controls = controls_in_force(source->facts, &source->baseline->digest)};
    EACH_EXTRA (extra)
        if (extra_views(extra)->score)
            VEC_PUSH(pool, &private->scores,
                     extra_views(extra)->score(pool, source->baseline, source->facts));
    const IncidentRows all = incidents_view(pool, &source->baseline->checks, source->facts);
    EACH (row, all) {
        if (row->state == INCIDENT_OPEN)
            VEC_PUSH(pool, &private->incidents, *row);
        else
            VEC_PUSH(pool, &private->settled, *row);
    }
    return private;
}

const char *status_state_name(const PromiseRow *row) {
    return row->is_undisclosed ? "undisclosed" : PROMISE_STATE_NAMES[row->state];
}

Strings status_judges(Pool *pool, const PromiseRow *row) {
    Strings ids = {0};
    EACH (result, row->results)
        if (result->strength == STRENGTH_JUDGED)
            VEC_PUSH(pool, &ids, result->id);
    return ids;
}

bool status_is_unsandboxed(const PromiseRow *row) {
    EACH (result, row->results)
        if (result->isolation == ISOLATION_NONE)
            return true;
    return false;
}

const PromiseRows *status_promises(const OpenStatus *open, const PrivateStatus *private) {
    return private ? &private->promises : &open->promises;
}

const Questions *status_questions(const OpenStatus *open, const PrivateStatus *private) {
    return private ? &private->questions : &open->questions;
}

const Decision *status_decision(const PrivateStatus *private, size_t gate) {
    return private ? &private->decisions[gate] : NULL;
}

static const char *promise_remarks(Pool *pool, const PromiseRow *row) {
    const Strings judges = status_judges(pool, row);
    Buf remarks = buf_new(pool);
    if (row->is_pending)
        buf_puts(&remarks, " (pending)");
    if (judges.count > 0)
        buf_printf(&remarks, " (judged by %s)", text_list(pool, &judges));
    if (status_is_unsandboxed(row))
        buf_puts(&remarks, " (checked without a sandbox)");
    return remarks.data;
}

/* A check that breaks several promises is quoted under the first. */
static void print_promise(Out *out, Pool *pool, const PromiseRow *row, bool is_private,
                          Map *quoted) {
    out_part(out, row->is_undisclosed ? STYLE_FAINT : promise_style(row->state), "  %-*s",
             STATE_WIDTH, status_state_name(row));
    out_part(out, STYLE_BOLD, "  %s", row->promise->id);
    out_part(out, STYLE_PLAIN, "  %s", row->promise->text);
    out_line(out, STYLE_FAINT, "%s", promise_remarks(pool, row));

    EACH (result, row->results) {
        Row shown = *result;
        if (!map_add(pool, quoted, shown.id))
            shown.words = NULL;
        if (shown.result != RESULT_PASS)
            row_print(out, DETAIL_INDENT, 0, &shown);
    }
    /* Why a promise is unchecked would tell a builder which hidden checks cover it. */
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
    EACH (row, *rows) {
        if (row->is_undisclosed)
            undisclosed++;
        else
            counts[row->state]++;
    }
    out_part(out, STYLE_PLAIN, "Promises: %zu kept, %zu broken, %zu unchecked",
             counts[PROMISE_KEPT], counts[PROMISE_BROKEN], counts[PROMISE_UNCHECKED]);
    if (undisclosed > 0)
        out_part(out, STYLE_PLAIN, ", %zu undisclosed (no visible check, and not found broken)",
                 undisclosed);
    out_gap(out);
    EACH (row, *rows) {
        const char *section = row->promise->section;
        const bool starts_section = row == rows->items || !same(section, row[-1].promise->section);
        if (starts_section)
            out_heading(out, *section ? section : "Promises");
        print_promise(out, local, row, is_private, &quoted);
    }
}

static void print_incidents(Out *out, const OpenStatus *open, const PrivateStatus *private) {
    SCOPED_POOL(local);
    out_gap(out);
    out_part(out, STYLE_BOLD, "Open incidents");
    if (open->incidents.count == 0)
        out_part(out, STYLE_PLAIN, ": none");
    out_gap(out);
    if (private) {
        EACH (row, private->incidents)
            incident_row_print(out, row);
        return;
    }
    EACH (incident, open->incidents)
        out_line(out, STYLE_PLAIN, "  %s%s", incident->id,
                 list_after(local, ", which concerns ", &incident->promises));
}

static void print_questions(Out *out, const Questions *questions) {
    if (questions->count == 0)
        return;
    out_heading(out, "Builders' questions since the last approval");
    EACH (question, *questions) {
        out_part(out, STYLE_PLAIN, "  Entry %" PRIu64, question->stamp.seq);
        if (question->promise)
            out_part(out, STYLE_PLAIN, ", on %s", question->promise);
        out_line(out, STYLE_PLAIN, ", from %s", question->change);
        out_quote(out, 4, question->text);
    }
}

static json_t *questions_json(const Questions *questions) {
    SCOPED_POOL(local);
    json_t *list = json_build("[]");
    EACH (question, *questions) {
        json_t *item = json_build("{}");
        json_put(item, "entry", json_count(question->stamp.seq));
        json_put(item, "time", json_string(clock_format(local, question->stamp.time)));
        json_put(item, "change", json_string(question->change));
        json_put(item, "promise", json_text_or_null(question->promise));
        json_put(item, "question", json_string(question->text));
        json_push(list, item);
    }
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
    out_heading(out, "The checks themselves");
    const ControlRun *controls = private->controls;
    if (controls && controls->is_sound)
        out_line(out, STYLE_PLAIN, "  They pass their controls (entry %" PRIu64 ").",
                 controls->stamp.seq);
    else if (controls)
        out_line(out, STYLE_BAD, "  They do not pass their controls (entry %" PRIu64 ").",
                 controls->stamp.seq);
    EACH (score, private->scores)
        if (score->text)
            out_line(out, STYLE_PLAIN, "  %s: %s (entry %" PRIu64 ").", score->title, score->text,
                     score->stamp.seq);
}

/* Without this warning, "would grant" could be taken for the answer to the task at hand. */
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

static void print_gates(Out *out, const OpenStatus *open, const PrivateStatus *private) {
    SCOPED_POOL(local);
    out_line(out, STYLE_BOLD, "Gates");
    for (size_t i = 0; i < open->gates.count; i++) {
        const OpenGateView *gate = &open->gates.items[i];
        const WordedReasons reasons = gate_view_reasons(local, gate, status_decision(private, i));
        out_part(out, gate_view_style(gate->verdict), "  %-*s", STATE_WIDTH,
                 GATE_STATES[gate->verdict]);
        out_line(out, STYLE_BOLD, "  %s", gate->action);
        reasons_view_print(out, DETAIL_INDENT, &reasons);
    }
    print_undelivered(out, status_promises(open, private));
}

void status_print(Out *out, const OpenStatus *open, const PrivateStatus *private,
                  const WhatChanged *changes) {
    SCOPED_POOL(local);
    out_part(out, STYLE_BOLD, "%s", open->name);
    out_line(out, STYLE_PLAIN, ", snapshot %s",
             snapshot_text(local, &open->snapshot, open->commit, open->into));
    approval_warn(out, open->approval);

    print_promises(out, status_promises(open, private), private != NULL);
    if (!private)
        hidden_counts_print(out, open->hidden);
    print_check_quality(out, private);
    out_gap(out);

    what_changed_print(out, changes);
    print_gates(out, open, private);
    print_incidents(out, open, private);
    print_questions(out, status_questions(open, private));
}

static json_t *promise_json(const PromiseRow *row) {
    json_t *results = json_build("[]");
    EACH (result, row->results)
        json_push(results, row_json(result));

    json_t *object = json_build("{}");
    json_put(object, "id", json_string(row->promise->id));
    json_put(object, "state", json_string(status_state_name(row)));
    json_put(object, "text", json_string(row->promise->text));
    json_put(object, "section", json_string(row->promise->section));
    json_put(object, "pending", json_boolean(row->is_pending));
    json_put(object, "results", results);
    json_put(object, "not_run", json_strings(&row->unrun));
    return object;
}

static json_t *gates_json(const OpenStatus *open, const PrivateStatus *private) {
    SCOPED_POOL(local);
    json_t *list = json_build("[]");
    for (size_t i = 0; i < open->gates.count; i++) {
        const OpenGateView *gate = &open->gates.items[i];
        const WordedReasons reasons = gate_view_reasons(local, gate, status_decision(private, i));

        json_t *item = json_build("{}");
        json_put(item, "action", json_string(gate->action));
        json_put(item, "granted", json_boolean(gate->verdict == VERDICT_GRANTED));
        json_put(item, "overridden", json_boolean(gate->verdict == VERDICT_OVERRIDDEN));
        json_put(item, "reasons", reasons_view_json(&reasons));
        json_push(list, item);
    }
    return list;
}

static json_t *incidents_json(const OpenStatus *open, const PrivateStatus *private) {
    json_t *list = json_build("[]");
    if (private) {
        EACH (row, private->incidents)
            json_push(list, incident_row_json(row));
        return list;
    }
    EACH (incident, open->incidents)
        json_push(list, json_build("{ss so}", "id", incident->id, "promises",
                                   json_strings(&incident->promises)));
    return list;
}

static void put_check_quality(json_t *object, const PrivateStatus *private) {
    const ControlRun *controls = private->controls;
    if (controls)
        json_put(object, "controls",
                 json_build("{so sb}", "entry", json_count(controls->stamp.seq), "sound",
                            controls->is_sound));
    EACH (score, private->scores)
        if (score->value)
            json_put(object, score->key, json_incref(score->value));
}

json_t *status_json(const OpenStatus *open, const PrivateStatus *private) {
    const PromiseRows *rows = status_promises(open, private);
    json_t *promises = json_build("[]");
    EACH (row, *rows)
        json_push(promises, promise_json(row));

    json_t *object = json_build("{}");
    json_put(object, "commit", json_text_or_null(open->commit));
    json_put(object, "project", json_string(open->name));
    json_put(object, "snapshot", json_string(open->snapshot.text));
    json_put(object, "approval", json_string(APPROVAL_STATE_NAMES[open->approval]));
    json_put(object, "promises", promises);
    json_put(object, "hidden", hidden_counts_json(open->hidden));
    json_put(object, "gates", gates_json(open, private));
    json_put(object, "incidents", incidents_json(open, private));
    json_put(object, "questions", questions_json(status_questions(open, private)));
    if (private)
        put_check_quality(object, private);
    return object;
}
