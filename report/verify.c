#include "report/verify.h"

#include "examiner/record/contract_guard.h"
#include <inttypes.h>
#include <string.h>

static const char *tally_of_cases(Pool *pool, const CheckRun *run) {
    const PinnedRun *pinned = run->evidence.pinned;
    Buf tally = buf_new(pool);
    buf_puts(&tally, text_count(pool, run->cases.passed, "case"));
    if (pinned && pinned->crossed + pinned->uncrossed.count > 0)
        buf_printf(&tally, ", %" PRIu64 " across the bridge", pinned->crossed);
    if (pinned && pinned->tests.count > 0)
        buf_printf(&tally, ", %" PRIu64 " failing on the base too", pinned->tests.count);
    if (run->cases.skipped > 0)
        buf_printf(&tally, ", and %zu skipped", run->cases.skipped);
    return tally.data;
}

static size_t count_passes(const Trials *trials) {
    size_t passes = 0;
    EACH (trial, *trials)
        passes += trial->result == RESULT_PASS;
    return passes;
}

/* A few words on a check's confirming runs, trials or cases; or NULL. */
static const char *tally_of(Pool *pool, const CheckRun *run) {
    const Trials *trials = &run->evidence.trials;
    const bool has_passed = run->evidence.result == RESULT_PASS;
    const size_t rounds = rounds_of(run->check, trials).passed;
    if (rounds > 0 && !has_passed)
        return pool_printf(pool, "passed at first, but not in confirming run %zu", rounds);
    if (rounds > 1)
        return pool_printf(pool, "confirmed by %s", text_count(pool, rounds - 1, "more run"));
    if (run->check->trials > 1)
        return pool_printf(pool, "%zu of %s passed; up to %" PRIu64, count_passes(trials),
                           text_count(pool, trials->count, "trial"), run->check->trials);
    if (!has_passed || run->cases.passed == 0 || run->check->secrets.count > 0)
        return NULL;
    return tally_of_cases(pool, run);
}

static RunRows rows_of(Pool *pool, const Baseline *baseline, const Examination *examination,
                       bool hidden) {
    const bool *pending =
        pending_promises(pool, baseline, &examination->facts, &examination->delivers);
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
        row.tally = tally_of(pool, run);
        row.is_pending = check_is_pending(run->check, pending);
        row.is_flaky = standing_of(&examination->facts, run->check).state == CHECK_FLAKY;
        VEC_PUSH(pool, &rows,
                 (RunRow){.row = row,
                          .exit_status = evidence->exit_status,
                          .milliseconds = evidence->milliseconds,
                          .output = evidence->output,
                          .trials = evidence->trials,
                          .cases = check_has_cases(run->check) ? &run->cases : NULL});
    }
    return rows;
}

static RunRows open_rows(Pool *pool, const Baseline *baseline, const Examination *examination) {
    const RunRows rows = rows_of(pool, baseline, examination, false);
    EACH (item, rows) {
        row_withhold_secrets(&item->row);
        if (item->row.has_secrets) {
            item->output = DIGEST_ZERO;
            item->cases = NULL;
        }
    }
    return rows;
}

static const char *step_title(Pool *pool, const char *command) {
    if (!starts_with(command, "# "))
        return command;
    const char *comment = command + strlen("# ");
    return pool_copy(pool, comment, strcspn(comment, "\n"));
}

static StepRows steps_of(Pool *pool, const StepRuns *runs, bool with_secrets) {
    StepRows rows = {0};
    EACH (run, *runs) {
        const Step *step = run->step;
        const char *command = command_text(pool, &step->command);
        const bool is_withheld = step->secrets.count > 0 && !with_secrets;
        VEC_PUSH(pool, &rows,
                 (StepRow){.command = text_flatten(pool, command),
                           .result = run->result,
                           .cause = run->cause,
                           .is_cached = run->is_cached,
                           .network = step->network,
                           .milliseconds = run->milliseconds,
                           .words = is_withheld ? WITHHELD_WORDS : run->words,
                           .title = text_flatten(pool, step_title(pool, command))});
    }
    return rows;
}

static Strings violations_of(Pool *pool, const Examination *examination) {
    Strings messages = {0};
    const Facts *facts = &examination->facts;
    const StandingViolations violations = guard_violations(
        pool, facts, examination->change, &facts->snapshot, examination->run.snapshot.tree->commit);
    EACH (violation, violations)
        if (violation->is_blocking)
            VEC_PUSH(pool, &messages,
                     pool_printf(pool, "%s: %s", violation->clause, violation->message));
    return messages;
}

/* How each check has fared in the examination, or earlier if it is told from the record. */
static CheckState *states_of(Pool *pool, const Baseline *baseline, const Examination *examination) {
    const Checks *checks = &baseline->checks;
    CheckState *states = pool_alloc(pool, checks->count, sizeof(CheckState));
    for (size_t i = 0; i < checks->count; i++) {
        const Standing standing = standing_of(&examination->facts, &checks->items[i]);
        if (examination->plan.is_recalled[i])
            states[i] = standing.failure ? CHECK_FAILED : CHECK_PASSED;
    }
    EACH (run, examination->run.checks) {
        CheckState *state = &states[run->check - checks->items];
        /* Two bundles may each have a result of one check. */
        if (run->evidence.result != RESULT_PASS || *state == CHECK_FAILED)
            *state = CHECK_FAILED;
        else if (standing_of(&examination->facts, run->check).failure)
            *state = CHECK_FLAKY;
        else
            *state = CHECK_PASSED;
    }
    return states;
}

/* One bit for the whole run, so that it tells little of the hidden checks. */
static bool is_unbuilt(const Baseline *baseline, const Examination *examination) {
    EACH (run, examination->run.checks)
        if (run->evidence.cause == CAUSE_BUILD)
            return true;
    for (size_t i = 0; i < baseline->checks.count; i++) {
        if (!examination->plan.is_recalled[i])
            continue;
        const Standing standing = standing_of(&examination->facts, &baseline->checks.items[i]);
        if (standing.failure && standing.failure->cause == CAUSE_BUILD)
            return true;
    }
    return false;
}

/* What the checks' results say of the promises. Each array has a mark for each promise. */
typedef struct {
    HiddenCounts hidden;
    bool *unmet;
    bool *unmet_pending;
    bool *flaky;
} PromiseMarks;

static PromiseMarks mark_promises(Pool *pool, const Baseline *baseline,
                                  const Examination *examination, bool without_hidden) {
    const size_t count = baseline->intent.promises.count;
    const bool *pending =
        pending_promises(pool, baseline, &examination->facts, &examination->delivers);
    const CheckState *states = states_of(pool, baseline, examination);
    PromiseMarks marks = {.unmet = pool_alloc(pool, count, sizeof(bool)),
                          .unmet_pending = pool_alloc(pool, count, sizeof(bool)),
                          .flaky = pool_alloc(pool, count, sizeof(bool))};
    EACH (check, baseline->checks) {
        const CheckState state = states[check - baseline->checks.items];
        const bool has_failed = state == CHECK_FAILED;
        if (state == CHECK_UNRUN || (check->label.hidden && without_hidden))
            continue;
        if (check->label.hidden)
            hidden_counts_add(&marks.hidden, !has_failed);
        EACH (place, check->promises) {
            if (pending[*place])
                marks.unmet_pending[*place] |= has_failed;
            else
                marks.unmet[*place] |= has_failed;
            marks.flaky[*place] |= state == CHECK_FLAKY;
        }
    }

    /* A promise is listed once, so one that is unmet is not also flaky. */
    for (size_t i = 0; i < count; i++)
        if (marks.unmet[i] || marks.unmet_pending[i])
            marks.flaky[i] = false;
    return marks;
}

OpenVerifyView verify_view_open(Pool *pool, const Baseline *baseline,
                                const Examination *examination, bool is_for_builder) {
    const Intent *intent = &baseline->intent;
    const Facts *facts = &examination->facts;
    const bool is_withheld = is_for_builder && examination->is_exhausted;
    const PromiseMarks marks = mark_promises(pool, baseline, examination, is_withheld);
    return (OpenVerifyView){.snapshot = examination->run.snapshot.digest,
                            .files = examination->run.snapshot.tree->files.count,
                            .left_out = examination->run.snapshot.tree->left_out,
                            .entry = examination->entry,
                            .approval = approval_state(baseline, facts),
                            .commit = examination->run.snapshot.tree->commit,
                            .into = examination->run.snapshot.tree->into,
                            .steps = steps_of(pool, &examination->run.steps, false),
                            .visible = open_rows(pool, baseline, examination),
                            .hidden = marks.hidden,
                            .unmet = promises_marked(pool, intent, marks.unmet),
                            .unmet_pending = promises_marked(pool, intent, marks.unmet_pending),
                            .flaky = promises_marked(pool, intent, marks.flaky),
                            .is_unbuilt = !is_withheld && is_unbuilt(baseline, examination),
                            .is_unchanged = examination->is_unchanged,
                            .attempts = examination->attempts,
                            .max_attempts = policy_max_attempts(&baseline->policy),
                            .is_exhausted = examination->is_exhausted,
                            .violations = violations_of(pool, examination)};
}

const PrivateVerifyView *verify_view_private(Pool *pool, const Baseline *baseline,
                                             const Examination *examination) {
    PrivateVerifyView *private = POOL_NEW(pool, PrivateVerifyView);
    private->steps = steps_of(pool, &examination->run.steps, true);
    private->visible = rows_of(pool, baseline, examination, false);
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
    out_heading(out, heading);
    EACH (item, *rows) {
        Row shown = item->row;
        if (shown.cause == CAUSE_SETUP)
            shown.words = NULL; /* the failed step's output is printed already */
        row_print(out, 2, (int)width, &shown);
    }
}

static void print_last_lines(Out *out, int indent, const char *words) {
    enum { LAST_LINES = 3 };
    SCOPED_POOL(local);
    const Strings lines = strings_split(local, words, '\n');
    const size_t first = lines.count > LAST_LINES ? lines.count - LAST_LINES : 0;
    for (size_t i = first; i < lines.count; i++)
        out_quote(out, indent, lines.items[i]);
}

static const char *step_state(const StepRow *step) {
    if (step->is_cached)
        return "cached";
    if (step->result == RESULT_PASS)
        return "done";
    return RESULT_NAMES[step->result];
}

static void print_steps(Out *out, const StepRows *steps) {
    enum { INDENT = 10 };
    if (steps->count == 0)
        return;
    out_heading(out, "Setup");
    EACH (step, *steps) {
        const bool passed = step->result == RESULT_PASS;
        out_part(out, passed ? STYLE_GOOD : STYLE_BAD, "  %-6s", step_state(step));
        out_line(out, STYLE_PLAIN, "  %s", step->title);
        if (passed)
            print_last_lines(out, INDENT, step->words);
        else
            out_quote(out, INDENT, step->words);
    }
}

static void print_change_history(Out *out, const OpenVerifyView *open) {
    EACH (violation, open->violations)
        out_line(out, STYLE_BAD, "The contract is violated, so every gate denies: %s", *violation);
    if (open->is_unchanged)
        out_line(out, STYLE_WARNING,
                 "This snapshot is unchanged since it was examined, and costs no further attempt.");
    if (open->is_exhausted)
        out_line(out, STYLE_BAD,
                 "This change has used up its attempts. Its builder gets visible results only, "
                 "until a principal runs `warrant reopen --attempts`.");
    else if (open->max_attempts > 0 && open->attempts > 0)
        out_line(out, STYLE_PLAIN,
                 "Attempts that failed hidden checks: %zu of the %" PRIu64 " allowed.",
                 open->attempts, open->max_attempts);
}

/* A build names its products whether or not they are missing, so the line must also complain. */
static bool says_it_is_missing(const char *words, const char *path) {
    static const char *const COMPLAINTS[] = {"no such", "not found", "not find",
                                             "cannot",  "can't",     "not exist"};
    SCOPED_POOL(local);
    if (!words || !strstr(words, path))
        return false;
    const Strings lines = strings_split(local, words, '\n');
    EACH (line, lines)
        for (size_t i = 0; i < LENGTH(COMPLAINTS) && strstr(*line, path); i++)
            if (strcasestr(*line, COMPLAINTS[i]))
                return true;
    return false;
}

static void hint_at_left_out_file(Out *out, const OpenVerifyView *open) {
    EACH (path, open->left_out)
        EACH (item, open->visible)
            if (item->row.result != RESULT_PASS && says_it_is_missing(item->row.words, *path)) {
                out_line(
                    out, STYLE_WARNING,
                    "%s mentions %s, which the snapshot leaves out. A step of setup can make it.",
                    item->row.id, *path);
                return;
            }
}

void verify_view_print(Out *out, const OpenVerifyView *open, const PrivateVerifyView *private) {
    SCOPED_POOL(local);
    size_t passed = open->hidden.passed;
    const size_t total = open->visible.count + open->hidden.passed + open->hidden.failed;
    EACH (item, open->visible)
        passed += item->row.result == RESULT_PASS;

    out_line(out, STYLE_PLAIN, "Snapshot %s, %s",
             snapshot_text(local, &open->snapshot, open->commit, open->into),
             text_count(local, open->files, "file"));
    if (private) {
        print_steps(out, &private->steps);
        print_rows(out, "Visible checks", &private->visible);
        print_rows(out, "Hidden checks", &private->hidden);
    } else {
        print_steps(out, &open->steps);
        print_rows(out, "Visible checks", &open->visible);
        hidden_counts_print(out, open->hidden);
    }
    if (open->is_unbuilt)
        out_line(
            out, STYLE_BAD,
            "Your code does not build with the hidden tests. Check that it compiles, and has the "
            "names and signatures that the promises give.");
    promises_print(out, STYLE_BAD, "Unmet promises", &open->unmet);
    promises_print(out, STYLE_WARNING,
                   "Unmet, but pending: they bind only a gate that delivers them",
                   &open->unmet_pending);
    promises_print(out, STYLE_WARNING,
                   "Met this time, but an earlier failure on this same snapshot stands",
                   &open->flaky);
    const bool counts_only_visible = !private && open->is_exhausted;
    out_gap(out);
    out_part(out, open->unmet.count == 0 ? STYLE_GOOD : STYLE_BAD, "%zu of %s passed.", passed,
             text_count(local, total, counts_only_visible ? "visible check" : "check"));
    out_line(out, STYLE_PLAIN, " Recorded as entry %" PRIu64 ".", open->entry);
    hint_at_left_out_file(out, open);
    print_change_history(out, open);
    approval_warn(out, open->approval);
}

static void add_rows(json_t *list, const RunRows *rows) {
    EACH (item, *rows) {
        json_t *value = row_json(&item->row);
        json_put(value, "output_digest", json_string(item->output.text));
        json_put(value, "exit_status",
                 item->exit_status < 0 ? json_null() : json_count((uint64_t)item->exit_status));
        json_put(value, "milliseconds", json_count(item->milliseconds));
        json_put(value, "trials", trials_json(&item->trials));
        json_put(value, "cases", item->cases ? cases_json(item->cases) : json_null());
        json_push(list, value);
    }
}

json_t *verify_view_json(const OpenVerifyView *open, const PrivateVerifyView *private) {
    json_t *results = json_build("[]");
    json_t *setup = json_build("[]");
    const StepRows *steps = private ? &private->steps : &open->steps;
    EACH (step, *steps) {
        json_t *item = json_build("{}");
        json_put(item, "run", json_string(step->command));
        json_put(item, "result", json_string(RESULT_NAMES[step->result]));
        json_put(item, "cause", cause_json(step->cause));
        json_put(item, "cached", json_boolean(step->is_cached));
        json_put(item, "network", json_boolean(step->network));
        json_put(item, "milliseconds", json_count(step->milliseconds));
        json_put(item, "output", json_string(step->words));
        json_push(setup, item);
    }
    if (private) {
        add_rows(results, &private->visible);
        add_rows(results, &private->hidden);
    } else {
        add_rows(results, &open->visible);
    }
    json_t *allowed = open->max_attempts > 0 ? json_count(open->max_attempts) : json_null();

    json_t *value = json_build("{}");
    json_put(value, "snapshot", json_string(open->snapshot.text));
    if (open->into)
        json_put(value, "into", json_string(open->into));
    json_put(value, "commit", json_text_or_null(open->commit));
    json_put(value, "setup", setup);
    json_put(value, "results", results);
    json_put(value, "hidden", hidden_counts_json(open->hidden));
    json_put(value, "unmet", promises_json(&open->unmet));
    json_put(value, "unmet_pending", promises_json(&open->unmet_pending));
    json_put(value, "flaky", promises_json(&open->flaky));
    json_put(value, "approval", json_string(APPROVAL_STATE_NAMES[open->approval]));
    json_put(value, "entry", json_count(open->entry));
    json_put(value, "unchanged", json_boolean(open->is_unchanged));
    json_put(value, "attempts",
             json_build("{so so sb}", "failed", json_count(open->attempts), "allowed", allowed,
                        "exhausted", open->is_exhausted));
    json_put(value, "violations", json_strings(&open->violations));
    json_put(value, "hidden_unbuilt", json_boolean(open->is_unbuilt));
    return value;
}
