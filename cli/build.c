#include "base/path.h"
#include "builder/summary.h"
#include "cli/shared/rpc.h"
#include "cli/shared/session.h"
#include "cli/terminal.h"
#include "gatekeeper/check_standing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_RUNS = 10, MOST_RUNS = 1000 };

static bool read_names(const Call *call, BuildOptions *options, Error *error) {
    const char *program = path_name(call->operands.items[0]);
    options->name = call_option(call, OPTION_RUN_AS, is_identifier(program) ? program : "agent");
    options->harness = call_option(call, OPTION_HARNESS, NULL);
    return (is_identifier(options->name) ||
            FAIL(error, "--as takes a name (" IDENTIFIER_RULE ")")) &&
           (!options->harness || session_check_text("--harness", options->harness, error));
}

static bool read_runs(const Call *call, BuildOptions *options, Error *error) {
    const char *rest = call_option(call, OPTION_MAX_RUNS, NULL);
    options->most_runs = USUAL_RUNS;
    if (rest && !options->until)
        return FAIL(error, "--max-runs goes with --until");
    return !rest ||
           (text_number(rest, MOST_RUNS, &options->most_runs, &rest) && *rest == '\0' &&
            options->most_runs > 0) ||
           FAIL(error, "--max-runs must be a number from 1 to %d", MOST_RUNS);
}

static bool read_input(const Call *call, BuildOptions *options, Error *error) {
    const char *path = call_option(call, OPTION_INPUT, NULL);
    Buf *text = POOL_NEW(call->pool, Buf);
    json_error_t problem;
    if (!path)
        return true;
    if (!file_read(call->pool, path, 4 * MIB, text, error))
        return false;
    const size_t mark = starts_with(text->data, "\ufeff") ? strlen("\ufeff") : 0;
    *text = (Buf){.data = text->data + mark, .size = text->size - mark};
    options->input = text;
    options->input_value =
        json_own(call->pool, json_loadb(text->data, text->size,
                                        JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem));
    return options->input_value || FAIL(error, "%s:%d: %s", path, problem.line, problem.text);
}

static bool check_workspace(const Session *session, Error *error) {
    struct stat status;
    if (!session->workspace) {
        error_set(error, "no workspace is named");
        return FAIL_ADVISING(error,
                             "Give --workspace DIR, or set project.workspace in " POLICY_FILE ".");
    }
    if (stat(session->workspace, &status) != 0 || !S_ISDIR(status.st_mode))
        return FAIL(error, "an agent works in a folder, and %s is none", session->workspace);
    return access(session->workspace, W_OK) == 0 ||
           FAIL_ERRNO(error, "an agent cannot write in %s", session->workspace);
}

/* Before the agent has cost anything. */
static bool check_approval(Session *session, const char *until, Error *error) {
    const Baseline *baseline = &session->project.baseline;
    const Gate *gate = NULL;
    session->ledger->must_be_fresh = true;
    const bool is_read = session_read(session, LEDGER_READ, error);
    ledger_close(session->ledger);
    if (!is_read || !session_check_contract(session, error))
        return false;
    return !until ||
           (policy_require_gate(&baseline->policy, until, &gate, error) &&
            (approval_state(baseline, &session->facts) == APPROVAL_CURRENT ||
             FAIL(error, "the gate %s cannot grant until a principal runs `warrant approve`",
                  until)));
}

static void warn_of_unset(Pool *pool, const BuilderPolicy *policy) {
    Out out = {buf_new(pool), terminal_has_colour(STDERR_FILENO)};
    EACH (name, policy->variables)
        if (!getenv(*name))
            out_line(&out, STYLE_WARNING, "Warning: %s is not set, so the agent does not get it.",
                     *name);
    terminal_tell(&out.text);
}

static void warn_of(const char *sentence) {
    SCOPED_POOL(local);
    Out out = {buf_new(local), terminal_has_colour(STDERR_FILENO)};
    out_line(&out, STYLE_WARNING, "%s", sentence);
    terminal_tell(&out.text);
}

static void tell_of_run(const BuildOptions *options, const AgentRun *run) {
    SCOPED_POOL(local);
    Out out = {buf_new(local), terminal_has_colour(STDERR_FILENO)};
    summary_print_run(&out, options, run);
    terminal_tell(&out.text);
}

/* Standard output is the agent's, unless it is to be JSON. */
bool command_build(Call *call, Error *error) {
    Session session;
    Build build;
    BuildOptions options = {.project = &session.project,
                            .given_change = call_option(call, OPTION_CHANGE, NULL),
                            .command = call->operands,
                            .until = call_option(call, OPTION_UNTIL_GATE, NULL),
                            .delivers = call->options[OPTION_DELIVERS],
                            .out = call->wants_json ? STDERR_FILENO : STDOUT_FILENO,
                            .check_request = rpc_check_request,
                            .warn = warn_of,
                            .on_run = call->wants_json ? NULL : tell_of_run};
    if (!read_names(call, &options, error) || !read_runs(call, &options, error) ||
        !read_input(call, &options, error) || !session_open(call, LOAD_ALL, &session, error) ||
        !session_check_promises(&session, &options.delivers, error) ||
        !check_workspace(&session, error) || !check_approval(&session, options.until, error))
        return false;
    warn_of_unset(call->pool, &session.project.baseline.policy.builder);
    options.ledger = session.ledger;
    options.workspace = session.workspace;
    options.change = session.change;
    const bool has_run = build_run(call->pool, &options, &build, error);
    Out summary = {buf_new(call->pool), terminal_has_colour(STDERR_FILENO)};
    if (has_run && call->wants_json)
        out_json(&call->out, summary_json(&options, &build));
    else
        summary_print(&summary, &build);
    terminal_tell(&summary.text);
    if (!has_run)
        return false;
    const AgentRun *last = &build.runs.items[build.runs.count - 1];
    call->says_yes = options.until ? build.is_granted : last->end.outcome.result == RESULT_PASS;
    return last->end.outcome.cause != CAUSE_SANDBOX ||
           FAIL(error, "the agent got no cell; `warrant doctor` may tell why");
}
