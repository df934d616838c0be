#include "builder/summary.h"

#include <inttypes.h>

static const char *ending_of(Pool *pool, const AgentRun *run) {
    const Outcome *outcome = &run->end.outcome;
    if (!run->has_started)
        return "was not started, since its input breaks the contract";
    if (outcome->result == RESULT_ERROR)
        return pool_printf(pool, "%s: %s",
                           outcome->cause == CAUSE_START || outcome->cause == CAUSE_SANDBOX
                               ? "did not start"
                               : "was stopped",
                           text_clean(pool, outcome->detail.text));
    return outcome->signal > 0 ? pool_printf(pool, "was ended by signal %d", outcome->signal)
                               : pool_printf(pool, "exited with %d", outcome->exit_status);
}

static void print_git(Out *out, const AgentEnd *end) {
    if (end->commits.ref)
        out_line(out, STYLE_PLAIN, "  Its commits, up to %.*s, are on %s.", DIGEST_SHORT,
                 end->commits.head, end->commits.ref);
    EACH (note, end->git_notes)
        out_line(out, STYLE_WARNING, "  %s", *note);
}

void summary_print_run(Out *out, const BuildOptions *options, const AgentRun *run) {
    SCOPED_POOL(local);
    out_part(out, run->end.outcome.result == RESULT_PASS ? STYLE_GOOD : STYLE_BAD, "%s %s",
             options->name, ending_of(local, run));
    out_line(out, STYLE_PLAIN, " (%.1f s; entries %" PRIu64 " to %" PRIu64 ").",
             (double)run->end.outcome.milliseconds / 1000, run->entry, run->finish);
    print_git(out, &run->end);
    if (run->refused.count > 0)
        out_line(out, STYLE_WARNING, "  The proxy refused: %s", text_list(local, &run->refused));
    if (run->problem)
        out_line(out, STYLE_WARNING, "  What it left could not be examined: %s", run->problem);
    EACH (violation, run->violations)
        out_line(out, violation->is_blocking ? STYLE_BAD : STYLE_WARNING, "  %s %s: %s",
                 violation->is_blocking ? "Violation of" : "Warning about", violation->clause,
                 violation->message);
}

void summary_print(Out *out, const Build *build) {
    SCOPED_POOL(local);
    const Strings verdict = strings_split(local, build->verdict ? build->verdict : "", '\n');

    if (build->used.tokens > 0)
        out_line(out, STYLE_PLAIN, "Tokens, as the agent reports: %" PRIu64 ".",
                 build->used.tokens);
    if (build->used.cost > 0)
        out_line(out, STYLE_PLAIN, "Cost, as the agent reports: $%.2f.",
                 (double)build->used.cost / 1e6);
    EACH (line, verdict)
        out_line(out,
                 line != verdict.items ? STYLE_PLAIN
                 : build->is_granted   ? STYLE_GOOD
                                       : STYLE_BAD,
                 "%s", *line);
    if (build->stopped)
        out_line(out, STYLE_BAD, "It is not started again: %s.", build->stopped);
}

static json_t *run_json(const AgentRun *run) {
    SCOPED_POOL(local);
    const Outcome *outcome = &run->end.outcome;
    json_t *violations = json_build("[]");
    Strings disarmed = {0};
    EACH (path, run->end.disarmed)
        VEC_PUSH(local, &disarmed, text_percent_encode(local, *path));
    EACH (violation, run->violations)
        json_push(violations, json_build("{ss ss sb so}", "clause", violation->clause, "message",
                                         violation->message, "blocking", violation->is_blocking,
                                         "entry", json_count(violation->entry)));
    return json_build(
        "{so so ss so so so ss? ss? ss? ss? so so so so}", "entry", json_count(run->entry),
        "finish", json_count(run->finish), "ending", ending_of(local, run), "exit_status",
        run->has_started && outcome->exit_status >= 0 ? json_count((uint64_t)outcome->exit_status)
                                                      : json_null(),
        "cause", cause_json(outcome->cause), "milliseconds", json_count(outcome->milliseconds),
        "snapshot", run->snapshot.text[0] ? run->snapshot.text : NULL, "commit",
        run->end.commits.head, "ref",
        run->end.commits.ref ? text_clean(local, run->end.commits.ref) : NULL, "problem",
        run->problem ? run->problem : run->end.git_problem, "refused", json_strings(&run->refused),
        "disarmed", json_strings(&disarmed), "violations", violations, "git_notes",
        json_strings(&run->end.git_notes));
}

json_t *summary_json(const BuildOptions *options, const Build *build) {
    json_t *runs = json_build("[]");
    EACH (run, build->runs)
        json_push(runs, run_json(run));
    return json_build("{ss ss so so ss? s{so so}}", "builder", options->name, "change",
                      options->change, "runs", runs, "granted",
                      options->until ? json_boolean(build->is_granted) : json_null(), "stopped",
                      build->stopped, "reported", "tokens", json_count(build->used.tokens),
                      "microdollars", json_count(build->used.cost));
}
