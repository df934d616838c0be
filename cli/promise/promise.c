/* `warrant promise`: adds a promise with its tests, tries them, and has the principal approve the
 * result. */
#include "base/interrupt.h"
#include "base/path.h"
#include "cli/promise/task.h"
#include "cli/shared/pinning.h"
#include "cli/terminal.h"
#include "gatekeeper/check_standing.h"
#include "policy/edit/intent_edit.h"
#include "policy/intent/markdown.h"
#include "policy/selector.h"
#include "report/approve.h"
#include "report/check.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_ANSWER = 80, PYTHON_FOUND_NO_TEST = 5 };

static bool names_tests(const Call *call) {
    return call_has(call, OPTION_HIDDEN) || call_has(call, OPTION_VISIBLE) ||
           call_has(call, OPTION_FROM) || call_has(call, OPTION_FIX_REV);
}

static bool read_new_promise(Task *task, const char *text, Error *error) {
    if (!intent_is_new_id(task->id))
        return FAIL(
            error,
            "%s is no promise yet, and a new ID is capitals and a number, such as G2 or FR-002",
            task->id);
    if (!text)
        return FAIL(error, "%s is new, so it needs its text: warrant promise %s \"TEXT\"", task->id,
                    task->id);
    task->text = text;
    task->is_new = true;
    return true;
}

/* A promise that the intent has already, as from a spec, only gains tests. */
static bool read_promise(Task *task, Error *error) {
    const Call *call = task->session->call;
    const char *text = call->operands.count > 1 ? call->operands.items[1] : NULL;
    task->id = call->operands.items[0];
    if (text) {
        if (!session_check_text("the promise's text", text, error))
            return false;
        text = markdown_plain(call->pool, text);
        if (!same(text_clean(call->pool, text), text))
            return FAIL(error, "the promise's text holds a control character");
    }

    const Promise *known = intent_find(&task->session->project.baseline.intent, task->id);
    if (!known)
        return read_new_promise(task, text, error);
    task->text = known->text;
    const bool keeps_text = !text || same(text, known->text);
    if (keeps_text && names_tests(call))
        return true;
    error_set(error, "%s is a promise already: %s", task->id, known->text);
    return FAIL_ADVISING(error,
                         "Choose another ID. To add tests to this one, give them and no text.");
}

/* The signature will be of the whole baseline, so all the rest must have been approved before. */
static bool check_approved(const Session *session, Error *error) {
    const Baseline *baseline = &session->project.baseline;
    const Approvals *approvals = &session->facts.approvals;
    const ApprovalState state = approval_state(baseline, &session->facts);
    if (state == APPROVAL_CURRENT && digest_equal(&approvals->settled.baseline, &baseline->digest))
        return true;
    if (state == APPROVAL_NONE)
        error_set(error, "the project is not approved yet");
    else
        error_set(error, "the intent, checks or policy have changes that are not approved");
    return FAIL_ADVISING(
        error, "`warrant approve` comes first; with --dry-run it only shows what it would sign.");
}

static bool find_reference(Task *task, Error *error) {
    Session *session = task->session;
    if (!session_list(session, error))
        return false;
    if (!pinning_reference(session, &task->reference, error))
        return false;
    if (!task->reference) {
        error_set(error, "no snapshot is pinned, so there is none to try the tests on");
        return FAIL_ADVISING(error, "`warrant pin` takes the workspace as it is now.");
    }
    return true;
}

static bool check_setup(const Run *run, const char *where, Error *error) {
    EACH (step, run->steps)
        if (step->result != RESULT_PASS) {
            error_set(error, "setup fails on %s", where);
            return FAIL_ADVISING(error, "`warrant verify` on that code shows why.");
        }
    return true;
}

/* A runner that crashes reports no test either, but that may be the bug that the promise is for. */
static bool has_no_test(const CheckRun *run) {
    const TestReport *cases = &run->cases;
    const int status = run->evidence.exit_status;
    const bool has_ended_well = status == 0 || status == PYTHON_FOUND_NO_TEST;
    return run->evidence.result == RESULT_FAIL && has_ended_well &&
           cases->passed + cases->failed + cases->skipped == 0;
}

static bool lacks_pytest(const CheckRun *run) {
    return run->check->runner == RUNNER_PYTEST && run->evidence.result != RESULT_PASS &&
           run->cases.passed + run->cases.failed == 0 &&
           strstr(run->words, "No module named 'pytest'");
}

/* New tests may fail on the pinned code, which need not keep the promise yet. They must be able to
 * pass, though, and must pass on the fix. `where` names the code in messages. */
static bool check_outcome(const Task *task, const CheckRun *run, bool is_on_fix, const char *where,
                          Error *error) {
    Call *call = task->session->call;
    const Evidence *evidence = &run->evidence;
    const char *id = run->check->label.id;
    if (has_no_test(run))
        return FAIL(error, "%s finds no test in the files of %s, so no code could pass it",
                    RUNNER_NAMES[task->runner], id);
    if (lacks_pytest(run)) {
        error_set(error, "the tests need pytest, which a cell of this project lacks");
        return FAIL_ADVISING(error, "Install it in a step of setup, or write them for unittest.");
    }
    if (evidence->result == RESULT_PASS)
        return true;

    const char *unparsed = task_unparsed_file(run);
    const bool is_expected_failure =
        !unparsed && !is_on_fix && result_stands(evidence->result, evidence->cause);
    if (is_expected_failure)
        return true;

    if (!call->wants_json)
        out_quote(&call->out, 0, run->words);
    if (unparsed)
        return FAIL(error, "%s has a syntax error, so no code could pass it", path_name(unparsed));
    if (is_on_fix)
        return FAIL(error, "the tests of %s do not pass on the fix, so they would deny honest work",
                    id);
    return FAIL(error, "the tests of %s could not be run on %s", id, where);
}

/* Nothing is recorded: these runs are no evidence, and cost no attempt. */
static bool run_new_checks(const Task *task, const Project *staged, const Tree *tree,
                           const char *where, Run *run, Error *error) {
    Call *call = task->session->call;
    const Checks *checks = &staged->baseline.checks;
    bool *chosen = pool_alloc(call->pool, checks->count, sizeof(bool));
    RunOptions options = {.project = staged,
                          .workspace = tree,
                          .reference = task->reference,
                          .chosen = chosen,
                          .watcher = terminal_watcher(false)};
    for (size_t i = 0; i < checks->count; i++)
        chosen[i] = task_adds(task, &checks->items[i]);
    if (!call_jobs(call, &options.at_once, error))
        return false;
    if (!run_checks(call->pool, &options, NULL, run, error))
        return false;
    if (!check_setup(run, where, error))
        return false;
    EACH (done, run->checks)
        if (!check_outcome(task, done, tree == task->fix, where, error))
            return false;
    return true;
}

/* `is_kept` tells whether there are new tests and the pinned code passes them all. */
static bool try_checks(Task *task, const Project *staged, bool *is_kept, Error *error) {
    Run run = {0};
    Run on_fix = {0};
    *is_kept = names_tests(task->session->call);
    if (!*is_kept)
        return true;
    if (!run_new_checks(task, staged, task->reference, "the pinned code", &run, error))
        return false;
    EACH (done, run.checks) {
        task->tests[done->check->label.hidden ? TASK_HIDDEN : TASK_VISIBLE].on_reference = *done;
        *is_kept &= done->evidence.result == RESULT_PASS;
    }
    if (!task->fix)
        return true;
    if (!run_new_checks(task, staged, task->fix, "the fix", &on_fix, error))
        return false;
    return task_find_conflicts(task, error);
}

static bool is_covered(const Baseline *baseline, const char *id) {
    EACH (check, baseline->checks)
        if (strings_has(&check->label.covers, id))
            return true;
    return false;
}

/* Makes the promise pending if the pinned code does not keep it. That is refused for a promise that
 * binds already, since its present checks would then stop binding. */
static bool settle_pending(Task *task, bool is_kept, Project *staged, Error *error) {
    const Baseline *baseline = &task->session->project.baseline;
    const bool is_listed = strings_has(&baseline->policy.pending, task->id);
    const bool is_delivered = strings_has(&task->session->facts.delivered, task->id);
    task->is_pending = !is_delivered && (is_listed || !is_kept);
    if (is_kept || (is_listed && !is_delivered))
        return true;
    if (is_delivered || is_covered(baseline, task->id)) {
        error_set(
            error,
            "%s binds every change already, so it cannot wait for tests that the pinned code fails",
            task->id);
        return FAIL_ADVISING(error, "Make them a promise of their own, under a new ID.");
    }
    if (!task_write_pending(task, error))
        return false;
    return task_stage(task, staged, error);
}

static const Gate *usual_gate(const Gates *gates) {
    EACH (gate, *gates)
        if (same(gate->name, "merge"))
            return gate;
    return gates->items;
}

/* A gate that names its checks could grant the promise without the new ones. */
static void warn_of_unselected(const Task *task, const Baseline *staged, Out *out) {
    SCOPED_POOL(local);
    const Gate *gate = usual_gate(&staged->policy.gates);
    const Checks *checks = &staged->checks;
    const Selection selection = selector_apply(local, &gate->selectors, checks, SELECT_AMONG_ALL);
    for (size_t i = 0; i < checks->count; i++)
        if (!selection.chosen[i] && task_adds(task, &checks->items[i]))
            out_line(out, STYLE_WARNING,
                     "The gate %s will not demand %s: add id:%s to its `checks` in " POLICY_FILE
                     ", and approve.",
                     gate->name, checks->items[i].label.id, checks->items[i].label.id);
}

static bool show_proposal(const Task *task, const Project *staged, Out *out, Error *error) {
    const Session *session = task->session;
    Pool *pool = session->call->pool;
    ApproveView review = {.baseline = staged->baseline.digest,
                          .since = session->facts.approvals.settled};
    if (!baseline_diff_since(pool, &session->ledger->store, &review.since.baseline,
                             &staged->baseline, &review.changes, error))
        return false;
    const CheckView overview = check_view_make(pool, staged, &session->facts, NULL);
    approve_view_print(out, &review);
    task_print(out, task);
    warn_of_unselected(task, &staged->baseline, out);
    check_view_print_warnings(out, &overview);
    return true;
}

/* Reads a line from standard input. `last` gets the last byte that was read, if any was. */
static Buf read_answer(Pool *pool, char *last) {
    Buf answer = buf_new(pool);
    while (answer.size < LONGEST_ANSWER) {
        if (read(STDIN_FILENO, last, 1) != 1)
            break;
        if (*last == '\n')
            break;
        buf_add(&answer, last, 1);
    }
    return answer;
}

static bool ask_for_approval(Call *call, Out *shown, Error *error) {
    out_part(shown, STYLE_BOLD, "Approve this? [y/N] ");
    if (!fd_write(call->wants_json ? STDERR_FILENO : STDOUT_FILENO, shown->text.data,
                  shown->text.size))
        return FAIL_ERRNO(error, "cannot ask");
    buf_set_size(&shown->text, 0);
    if (!interrupt_check(error))
        return false;

    char last_byte = '\0';
    const Buf answer = read_answer(call->pool, &last_byte);
    if (!interrupt_check(error))
        return false;
    if (!isatty(STDIN_FILENO) && !call->wants_json)
        out_line(&call->out, STYLE_PLAIN, "%s", answer.data);

    const char *word = markdown_plain(call->pool, answer.data);
    if (strcasecmp(word, "y") == 0 || strcasecmp(word, "yes") == 0)
        return true;
    error_set(error, "not approved, so nothing was changed");
    if (last_byte == '\0')
        error_set_advice(error, "In a script, give --yes.");
    return FAIL_AS_NO(error);
}

/* Runs `warrant approve --expect`, so that only what was shown is signed. */
static bool approve(const Call *call, const Digest *expected, json_t **approval, Error *error) {
    SCOPED_POOL(local);
    Call inner = {
        .pool = local, .command = call->command, .wants_json = true, .out.text = buf_new(local)};
    inner.options[OPTION_BY] = call->options[OPTION_BY];
    inner.options[OPTION_KEY] = call->options[OPTION_KEY];
    inner.options[OPTION_NOTE] = call->options[OPTION_NOTE];
    VEC_PUSH(local, &inner.options[OPTION_EXPECT], expected->text);
    if (!command_approve(&inner, error))
        return false;
    *approval = json_own(call->pool, json_loads(inner.out.text.data, 0, NULL));
    return true;
}

static bool write_and_approve(Task *task, const Digest *expected, json_t **approval, Error *error) {
    Call *call = task->session->call;
    Error undo_error;
    bool is_done = edits_write(call->pool, &task->edits, error);
    if (is_done)
        is_done = approve(call, expected, approval, error);
    if (is_done)
        return true;

    /* The files are put back even after Ctrl-C: edits that are not approved void the approval. */
    interrupt_postpone(call->pool);
    if (edits_undo(&task->edits, &undo_error))
        return false;
    return FAIL_ADVISING(error, "Not all of the files could be put back: %s", undo_error.text);
}

static void confirm(const Task *task, const Baseline *baseline, json_t *approval) {
    Call *call = task->session->call;
    json_t *entry = json_object_get(approval, "entry");
    if (call->wants_json) {
        json_t *value = task_json(task);
        json_put(value, "baseline", json_string(baseline->digest.text));
        json_put(value, "entry", json_incref(entry));
        out_json(&call->out, value);
        return;
    }
    out_line(&call->out, STYLE_PLAIN,
             "Approved baseline %s. Recorded as entry %" JSON_INTEGER_FORMAT ".",
             digest_short(call->pool, &baseline->digest), json_integer_value(entry));
    EACH (gate, baseline->policy.gates)
        if (gate->approvals > 1)
            out_line(&call->out, STYLE_WARNING,
                     "The gate %s needs `warrant approve` from %" PRIu64 " principals in all.",
                     gate->name, gate->approvals);
    if (task->is_pending && names_tests(call))
        out_line(&call->out, STYLE_PLAIN,
                 "Next: warrant build --delivers %s --until %s -- AGENT...", task->id,
                 usual_gate(&baseline->policy.gates)->name);
}

static bool open_approved(Call *call, Session *session, Error *error) {
    if (!session_open(call, LOAD_ALL, session, error))
        return false;
    const bool is_read = session_read(session, LEDGER_READ, error);
    ledger_close(session->ledger);
    if (!is_read)
        return false;
    return check_approved(session, error);
}

bool command_promise(Call *call, Error *error) {
    Session session;
    Task task = {.session = &session};
    Project staged;
    Out on_stderr = {.text = buf_new(call->pool), .has_colour = terminal_has_colour(STDERR_FILENO)};
    Out *shown = call->wants_json ? &on_stderr : &call->out;
    json_t *approval = NULL;
    bool is_kept = false;

    if (!open_approved(call, &session, error))
        return false;
    if (!read_promise(&task, error))
        return false;
    if (names_tests(call)) {
        if (!find_reference(&task, error))
            return false;
        if (!task_gather(&task, error))
            return false;
    }

    if (!task_write(&task, error))
        return false;
    if (!task_stage(&task, &staged, error))
        return false;
    if (!task_check_unshown(&task, &staged.baseline.checks, error))
        return false;
    if (!task_choose_bridge(&task, &staged, error))
        return false;
    if (!try_checks(&task, &staged, &is_kept, error))
        return false;
    if (!settle_pending(&task, is_kept, &staged, error))
        return false;

    if (!show_proposal(&task, &staged, shown, error))
        return false;
    if (!call_has(call, OPTION_YES) && !ask_for_approval(call, shown, error))
        return false;
    if (!write_and_approve(&task, &staged.baseline.digest, &approval, error))
        return false;
    confirm(&task, &staged.baseline, approval);
    call->says_yes = true;
    return true;
}
