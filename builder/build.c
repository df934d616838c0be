#include "builder/build.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "builder/run_once.h"
#include "report/reasons.h"

#include <signal.h>

static const char IDLE_WARNING[] =
    "It changed no file that is examined. If this run changes none either, you are not started "
    "again.\n\n";

/* A reason for a denial that a command of ours can cure, without the agent. */
typedef struct {
    const char *code;
    const char *command;
    const char *product; /* what the command is to give */
} Cure;

static const Cure CURES[] = {{"no_mutation_score", "mutate", "score"}};

static const char *code_of(const json_t *reason) {
    const char *code = json_string_value(json_object_get(reason, "code"));
    return code ? code : "";
}

static const Cure *cure_for(const char *code) {
    for (size_t i = 0; i < LENGTH(CURES); i++)
        if (same(CURES[i].code, code))
            return &CURES[i];
    return NULL;
}

/* Cures are slow, so this gives NULL while anything else is lacking. */
static const Cure *cure_for_all(const json_t *reasons) {
    const Cure *cure = NULL;
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const char *code = code_of(json_array_get(reasons, i));
        /* An earlier gate's own reasons are in the list too. */
        if (same(code, "prior_gate"))
            continue;
        cure = cure_for(code);
        if (!cure)
            return NULL;
    }
    return cure;
}

/* Whether a reason for a denial can go away without a principal. */
static bool needs_no_principal(const char *code) {
    static const char *const MENDED_BY_EDITS[] = {
        "promises_unmet", "check_failed", "check_error",        "flaky",   "no_evidence",
        "prior_gate",     "violation",    "contract_unchecked", "revoked", NULL};
    return term_find(MENDED_BY_EDITS, code) >= 0 || cure_for(code) != NULL;
}

static bool was_interrupted(const AgentRun *run) {
    const Outcome *outcome = &run->end.outcome;
    return outcome->signal == SIGINT || outcome->exit_status == 128 + SIGINT;
}

/* Whether a violation blocks the change whatever the agent does next. */
static bool is_barred(const AgentRun *run) {
    EACH (violation, run->violations)
        if (violation->is_blocking && violation->needs_principal)
            return true;
    return false;
}

/* How many of the latest runs, in a row, have changed nothing. */
static size_t count_idle_runs(const Build *build) {
    size_t idle = 0;
    EACH (run, build->runs)
        idle = digest_equal(&run->start, &run->snapshot) ? idle + 1 : 0;
    return idle;
}

/* NULL if the agent is to be started again. */
static const char *reason_to_stop(Pool *pool, const BuildOptions *options, const Build *build,
                                  const json_t *reasons) {
    const AgentRun *last = &build->runs.items[build->runs.count - 1];
    if (was_interrupted(last))
        return "it was interrupted";
    const Cure *tried = cure_for_all(reasons);
    if (tried)
        return pool_printf(pool, "`warrant %s` gave no %s; run it to see why", tried->command,
                           tried->product);
    if (is_barred(last))
        return "a violation of the contract stands against this change";
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *reason = json_array_get(reasons, i);
        if (!needs_no_principal(code_of(reason)))
            return json_string_value(json_object_get(reason, "message"));
    }

    if (build->spent_budget)
        return pool_printf(pool, "the budget %s is spent", build->spent_budget);
    if (count_idle_runs(build) > 1)
        return "its last run changed nothing, even after a warning";
    if (build->runs.count >= options->most_runs)
        return pool_printf(pool, "it has had %s, the limit of --max-runs",
                           text_count(pool, options->most_runs, "run"));
    return NULL;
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

static bool ask_gate(Pool *pool, const BuildOptions *options, const json_t **verdict,
                     Error *error) {
    const char *words = pool_printf(pool, "gate %s --json", options->until);
    Reply decision;
    if (!build_ask(pool, options, words, &decision, error))
        return false;
    *verdict = json_own(pool, json_loads(decision.out.data, 0, NULL));
    return true;
}

/* The command's reply is ignored: the gate will say whether it has helped. */
static bool try_cure(Pool *pool, const BuildOptions *options, const Cure *cure, Error *error) {
    const RpcClient client = {.workspace = options->workspace};
    const Strings words = strings_split(pool, cure->command, ' ');
    Reply ignored = {0};
    if (!rpc_call(pool, &client, &words, NULL, &ignored, error))
        return false;
    return interrupt_check(error);
}

static bool get_verdict(Pool *pool, const BuildOptions *options, const json_t **verdict,
                        Error *error) {
    if (!ask_gate(pool, options, verdict, error))
        return false;
    const Cure *cure = cure_for_all(json_object_get(*verdict, "reasons"));
    if (!cure)
        return true;
    if (!try_cure(pool, options, cure, error))
        return false;
    return ask_gate(pool, options, verdict, error);
}

/* Puts the last run's work to the gate, and prepares the briefing of the next. All that goes into
 * that comes from commands that answer as to a builder, so nothing hidden can. */
static bool judge_work(Pool *pool, const BuildOptions *options, Build *build, RunBriefing *next,
                       Error *error) {
    const json_t *verdict = NULL;
    if (!get_verdict(pool, options, &verdict, error))
        return false;
    if (!json_get_strings(pool, verdict, "unmet", &next->unmet))
        return FAIL(error, "the gate gave no answer");
    build->is_granted = json_is_true(json_object_get(verdict, "granted"));
    build->verdict = verdict_text(pool, options->until, verdict);
    if (build->is_granted)
        return true;

    Reply report;
    if (!build_ask(pool, options, "report", &report, error))
        return false;
    build->stopped = reason_to_stop(pool, options, build, json_object_get(verdict, "reasons"));
    const char *warning = count_idle_runs(build) > 0 ? IDLE_WARNING : "";
    next->news = pool_printf(pool, "\n## Your last run\n\n%s%s\n%s", warning, build->verdict,
                             report.out.data);
    return true;
}

bool build_run(Pool *pool, const BuildOptions *options, Build *build, Error *error) {
    RunBriefing briefing = {.news = "", .examines = options->until != NULL};
    *build = (Build){0};
    while (!build->is_granted && !build->stopped) {
        const bool has_run = build_run_once(pool, options, &briefing, build, error);
        const AgentRun *run = &build->runs.items[build->runs.count - 1];
        if (run->finish > 0 && options->on_run)
            options->on_run(options, run);
        if (!has_run)
            return false;
        if (!options->until)
            return true;

        if (build_is_false_start(run))
            build->stopped = "the agent could not be started, so no check or gate was run";
        else if (!judge_work(pool, options, build, &briefing, error))
            return false;
    }
    return true;
}
