#include "builder/summary.h"

#include <inttypes.h>

static const char *ending_of(Pool *pool, const AgentRun *run) {
    const Outcome *outcome = &run->end.outcome;
    if (!run->has_started)
        return "was not started, since its input breaks the contract";
    if (outcome->result == RESULT_ERROR) {
        const char *detail = text_clean(pool, outcome->detail.text);
        if (outcome->cause == CAUSE_START || outcome->cause == CAUSE_SANDBOX)
            return pool_printf(pool, "did not start: %s", detail);
        return pool_printf(pool, "was stopped: %s", detail);
    }
    if (outcome->signal > 0)
        return pool_printf(pool, "was ended by signal %d", outcome->signal);
    return pool_printf(pool, "exited with %d", outcome->exit_status);
}

static void print_git(Out *out, const AgentEnd *end) {
    if (end->commits.ref)
        out_line(out, STYLE_PLAIN, "  Its commits, up to %.*s, are on %s.", DIGEST_SHORT,
                 end->commits.head, end->commits.ref);
    EACH (note, end->git_notes)
        out_line(out, STYLE_WARNING, "  %s", *note);
}

static void print_violation(Out *out, const StandingViolation *violation) {
    if (violation->is_blocking)
        out_line(out, STYLE_BAD, "  Violation of %s: %s", violation->clause, violation->message);
    else
        out_line(out, STYLE_WARNING, "  Warning about %s: %s", violation->clause,
                 violation->message);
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
        print_violation(out, violation);
}

static void print_verdict(Out *out, const Build *build) {
    SCOPED_POOL(local);
    const Strings lines = strings_split(local, build->verdict, '\n');
    Style style = build->is_granted ? STYLE_GOOD : STYLE_BAD;
    EACH (line, lines) {
        out_line(out, style, "%s", *line);
        style = STYLE_PLAIN;
    }
}

void summary_print(Out *out, const Build *build) {
    if (build->used.tokens > 0)
        out_line(out, STYLE_PLAIN, "Tokens, as the agent reports: %" PRIu64 ".",
                 build->used.tokens);
    if (build->used.cost > 0)
        out_line(out, STYLE_PLAIN, "Cost, as the agent reports: $%.2f.",
                 (double)build->used.cost / 1e6);
    if (build->verdict)
        print_verdict(out, build);
    if (build->stopped)
        out_line(out, STYLE_BAD, "It is not started again: %s.", build->stopped);
}

static json_t *violations_json(const StandingViolations *violations) {
    json_t *list = json_build("[]");
    EACH (violation, *violations)
        json_push(list, json_build("{ss ss sb so}", "clause", violation->clause, "message",
                                   violation->message, "blocking", violation->is_blocking, "entry",
                                   json_count(violation->entry)));
    return list;
}

static json_t *paths_json(const Strings *paths) {
    SCOPED_POOL(local);
    Strings encoded = {0};
    EACH (path, *paths)
        VEC_PUSH(local, &encoded, text_percent_encode(local, *path));
    return json_strings(&encoded);
}

static json_t *exit_status_json(const AgentRun *run) {
    const int status = run->end.outcome.exit_status;
    if (!run->has_started || status < 0)
        return json_null();
    return json_count((uint64_t)status);
}

static json_t *run_json(const AgentRun *run) {
    SCOPED_POOL(local);
    const AgentEnd *end = &run->end;
    const char *snapshot = run->snapshot.text[0] != '\0' ? run->snapshot.text : NULL;
    const char *ref = end->commits.ref ? text_clean(local, end->commits.ref) : NULL;
    const char *problem = run->problem ? run->problem : end->git_problem;
    return json_build(
        "{so so ss so so so ss? ss? ss? ss? so so so so}", "entry", json_count(run->entry),
        "finish", json_count(run->finish), "ending", ending_of(local, run), "exit_status",
        exit_status_json(run), "cause", cause_json(end->outcome.cause), "milliseconds",
        json_count(end->outcome.milliseconds), "snapshot", snapshot, "commit", end->commits.head,
        "ref", ref, "problem", problem, "refused", json_strings(&run->refused), "disarmed",
        paths_json(&end->disarmed), "violations", violations_json(&run->violations), "git_notes",
        json_strings(&end->git_notes));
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
