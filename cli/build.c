#include "cli/build.h"

#include "base/path.h"
#include "builder/build.h"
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
    if (!is_identifier(options->name))
        return FAIL(error, "--as takes a name (" IDENTIFIER_RULE ")");
    options->harness = call_option(call, OPTION_HARNESS, NULL);
    if (!options->harness)
        return true;
    return session_check_text("--harness", options->harness, error);
}

static bool read_most_runs(const Call *call, BuildOptions *options, Error *error) {
    const char *text = call_option(call, OPTION_MAX_RUNS, NULL);
    options->most_runs = USUAL_RUNS;
    if (!text)
        return true;
    if (!options->until)
        return FAIL(error, "--max-runs goes with --until");
    const char *rest = NULL;
    const bool is_number = text_number(text, MOST_RUNS, &options->most_runs, &rest);
    if (!is_number || *rest != '\0' || options->most_runs == 0)
        return FAIL(error, "--max-runs must be a number from 1 to %d", MOST_RUNS);
    return true;
}

static bool read_input(const Call *call, BuildOptions *options, Error *error) {
    static const char BYTE_ORDER_MARK[] = "\ufeff";
    const char *path = call_option(call, OPTION_INPUT, NULL);
    if (!path)
        return true;
    Buf *text = POOL_NEW(call->pool, Buf);
    if (!file_read(call->pool, path, 4 * MIB, text, error))
        return false;
    const size_t mark = starts_with(text->data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    *text = (Buf){.data = text->data + mark, .size = text->size - mark};

    json_error_t problem;
    options->input = text;
    options->input_value =
        json_own(call->pool, json_loadb(text->data, text->size,
                                        JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem));
    if (!options->input_value)
        return FAIL(error, "%s:%d: %s", path, problem.line, problem.text);
    return true;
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
    if (access(session->workspace, W_OK) != 0)
        return FAIL_ERRNO(error, "an agent cannot write in %s", session->workspace);
    return true;
}

/* The gate would find a missing approval too, but only after the agent has cost time and money. */
static bool check_approval(Session *session, const char *until, Error *error) {
    const Baseline *baseline = &session->project.baseline;
    session->ledger->must_be_fresh = true;
    const bool is_read = session_read(session, LEDGER_READ, error);
    ledger_close(session->ledger);
    if (!is_read)
        return false;
    if (!session_check_contract(session, error))
        return false;
    if (!until)
        return true;

    const Gate *gate = NULL;
    if (!policy_require_gate(&baseline->policy, until, &gate, error))
        return false;
    if (approval_state(baseline, &session->facts) != APPROVAL_CURRENT)
        return FAIL(error, "the gate %s cannot grant until a principal runs `warrant approve`",
                    until);
    return true;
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

static bool run_and_report(Call *call, const BuildOptions *options, Error *error) {
    Build build;
    const bool has_run = build_run(call->pool, options, &build, error);
    Out summary = {buf_new(call->pool), terminal_has_colour(STDERR_FILENO)};
    if (has_run && call->wants_json)
        out_json(&call->out, summary_json(options, &build));
    else
        summary_print(&summary, &build);
    terminal_tell(&summary.text);
    if (!has_run)
        return false;

    const Outcome *last = &build.runs.items[build.runs.count - 1].end.outcome;
    call->says_yes = options->until ? build.is_granted : last->result == RESULT_PASS;
    if (last->cause == CAUSE_SANDBOX)
        return FAIL(error, "the agent got no cell; `warrant doctor` may tell why");
    return true;
}

static bool read_options(const Call *call, BuildOptions *options, Error *error) {
    *options = (BuildOptions){.given_change = call_option(call, OPTION_CHANGE, NULL),
                              .command = call->operands,
                              .until = call_option(call, OPTION_UNTIL_GATE, NULL),
                              .delivers = call->options[OPTION_DELIVERS],
                              .out = STDOUT_FILENO,
                              .check_request = rpc_check_request,
                              .warn = warn_of,
                              .on_run = tell_of_run};
    /* Standard output is the agent's, unless it is to be JSON. */
    if (call->wants_json) {
        options->out = STDERR_FILENO;
        options->on_run = NULL;
    }
    if (!read_names(call, options, error))
        return false;
    return read_most_runs(call, options, error);
}

bool build_command_run(Call *call, const ContractSteps *steps, Error *error) {
    BuildOptions options;
    if (!read_options(call, &options, error))
        return false;
    Session session;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    const bool has_contract = session.project.baseline.contract != NULL;
    /* The extra's program starts the command anew, so this comes before anything is printed. */
    if (has_contract && !steps) {
        call->hands_over_to = EXTRA_CONTRACTS;
        return true;
    }

    if (!read_input(call, &options, error))
        return false;
    if (!session_check_promises(&session, &options.delivers, error))
        return false;
    if (!check_workspace(&session, error))
        return false;
    if (!check_approval(&session, options.until, error))
        return false;
    warn_of_unset(call->pool, &session.project.baseline.policy.builder);

    options.project = &session.project;
    options.contract = has_contract ? steps : NULL;
    options.ledger = session.ledger;
    options.workspace = session.workspace;
    options.change = session.change;
    return run_and_report(call, &options, error);
}

bool command_build(Call *call, Error *error) {
    return build_command_run(call, NULL, error);
}
