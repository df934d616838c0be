#include "builder/build.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "builder/build_run.h"
#include "builder/run_limits.h"
#include "report/reasons.h"

#include <signal.h>

static const char IDLE_WARNING[] =
    "It changed no file that is examined. If this run changes none either, you are not started "
    "again.\n\n";

/* Whether an edit can remove this reason for a denial. */
static bool is_the_agents(const json_t *reason) {
    static const char *const CODES[] = {
        "promises_unmet", "check_failed",      "check_error", "flaky",
        "no_evidence",    "prior_gate",        "violation",   "contract_unchecked",
        "revoked",        "no_mutation_score", NULL};
    return term_find(CODES, json_string_value(json_object_get(reason, "code"))) >= 0;
}

static bool lacks_only_a_score(const json_t *reasons) {
    size_t scores = 0;
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const char *code = "";
        if (!json_get_text(json_array_get(reasons, i), "code", &code) ||
            !(same(code, "no_mutation_score") || same(code, "prior_gate")))
            return false;
        scores += same(code, "no_mutation_score");
    }
    return scores > 0;
}

/* How many of the latest runs, in a row, have changed nothing. */
static size_t count_idle_runs(const Build *build) {
    size_t idle = 0;
    EACH (run, build->runs)
        idle = digest_equal(&run->start, &run->snapshot) ? idle + 1 : 0;
    return idle;
}

static const char *reason_to_stop(Pool *pool, const BuildOptions *options, const Build *build,
                                  const json_t *reasons) {
    const AgentRun *last = &build->runs.items[build->runs.count - 1];
    const char *budget = run_limits_spent(options->project->baseline.contract, &build->used);
    if (last->end.outcome.signal == SIGINT || last->end.outcome.exit_status == 128 + SIGINT)
        return "it was interrupted";
    if (lacks_only_a_score(reasons))
        return "`warrant mutate` gave no score; run it to see why";
    if (last->is_barred)
        return "a violation of the contract stands against this change";
    for (size_t i = 0; i < json_array_size(reasons); i++)
        if (!is_the_agents(json_array_get(reasons, i)))
            return json_string_value(json_object_get(json_array_get(reasons, i), "message"));
    if (budget)
        return pool_printf(pool, "the budget %s is spent", budget);
    if (count_idle_runs(build) > 1)
        return "its last run changed nothing, even after a warning";
    return build->runs.count < options->most_runs
               ? NULL
               : pool_printf(pool, "it has had %s, the limit of --max-runs",
                             text_count(pool, options->most_runs, "run"));
}

static const char *verdict_text(Pool *pool, const char *gate, const json_t *verdict) {
    const json_t *reasons = json_object_get(verdict, "reasons");
    const bool is_granted = json_is_true(json_object_get(verdict, "granted"));
    Buf text = buf_new(pool);
    buf_printf(&text, "The gate %s %s, in entry %lld.\n", gate,
               is_granted ? "has granted a warrant" : "grants no warrant",
               json_integer_value(json_object_get(verdict, "entry")));
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *reason = json_array_get(reasons, i);
        const WordedReason note = {.code = json_string_value(json_object_get(reason, "code")),
                                   .message =
                                       json_string_value(json_object_get(reason, "message"))};
        buf_printf(&text, "- %s\n", reasons_view_message(pool, &note));
    }
    return text.data;
}

static bool get_verdict(Pool *pool, const BuildOptions *options, const json_t **verdict,
                        Error *error) {
    Reply decision;
    if (!build_run_ask(pool, options, pool_printf(pool, "gate %s --json", options->until),
                       &decision, error))
        return false;
    *verdict = json_own(pool, json_loads(decision.out.data, 0, NULL));
    return true;
}

/* All that the next run is told has passed through a builder's views. Mutation is slow, so it waits
 * until nothing else is lacking. */
static bool ask_gate(Pool *pool, const BuildOptions *options, Build *build, BuildRunOptions *next,
                     Error *error) {
    const Strings mutate = strings_split(pool, "mutate", ' ');
    const json_t *verdict = NULL;
    Reply report;
    if (!get_verdict(pool, options, &verdict, error))
        return false;
    if (lacks_only_a_score(json_object_get(verdict, "reasons")) &&
        !(rpc_call(pool, &(RpcClient){.workspace = options->workspace}, &mutate, NULL, &(Reply){0},
                   error) &&
          interrupt_check(error) && get_verdict(pool, options, &verdict, error)))
        return false;
    if (!json_get_strings(pool, verdict, "unmet", &next->unmet))
        return FAIL(error, "the gate gave no answer");
    build->is_granted = json_is_true(json_object_get(verdict, "granted"));
    build->verdict = verdict_text(pool, options->until, verdict);
    if (build->is_granted)
        return true;
    if (!build_run_ask(pool, options, "report", &report, error))
        return false;
    build->stopped = reason_to_stop(pool, options, build, json_object_get(verdict, "reasons"));
    next->news = pool_printf(pool, "\n## Your last run\n\n%s%s\n%s",
                             count_idle_runs(build) > 0 ? IDLE_WARNING : "", build->verdict,
                             report.out.data);
    return true;
}

bool build_is_false_start(const AgentRun *run) {
    const Outcome *outcome = &run->end.outcome;
    if (!run->has_started || outcome->cause == CAUSE_START || outcome->cause == CAUSE_SANDBOX)
        return true;
    /* In `sh agent.sh`, the shell does start, and fails for want of its script. */
    return run->lacks_file && outcome->exit_status > 0 && digest_equal(&run->start, &run->snapshot);
}

bool build_run(Pool *pool, const BuildOptions *options, Build *build, Error *error) {
    BuildRunOptions round = {.news = "", .examines = options->until != NULL};
    *build = (Build){0};
    do {
        const bool has_run = build_run_run(pool, options, &round, build, error);
        const AgentRun *run = &build->runs.items[build->runs.count - 1];
        if (run->finish > 0 && options->on_run)
            options->on_run(options, run);
        if (!has_run)
            return false;
        if (options->until && build_is_false_start(run))
            build->stopped = "the agent could not be started, so no check or gate was run";
        else if (options->until && !ask_gate(pool, options, build, &round, error))
            return false;
    } while (options->until && !build->is_granted && !build->stopped);
    return true;
}
