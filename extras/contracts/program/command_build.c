/* `warrant build` under a contract: the steps of builder/contract_steps.h. */
#include "cli/build.h"
#include "extras/contracts/lib/rules/rule.h"
#include "extras/contracts/program/commands.h"
#include "extras/contracts/program/judge.h"
#include "extras/contracts/program/mount_plan.h"

#include <inttypes.h>

#define MILLION 1000000.0

static const Contract *contract_of(const BuildOptions *options) {
    return contract_terms(options->project->baseline.contract);
}

static bool record_breach(const BuildOptions *options, const Breach *breach, ViolationScope scope,
                          Error *error) {
    SCOPED_POOL(local);
    const Violation violation = {.change = options->change,
                                 .scope = scope,
                                 .clause = breach->clause,
                                 .message = text_clean(local, breach->message),
                                 .is_blocking = breach->is_blocking};
    return ledger_note(options->ledger, ENTRY_VIOLATION, violation_json(&violation), NULL, error);
}

static bool record_breaches(const BuildOptions *options, const Breaches *breaches,
                            ViolationScope scope, Error *error) {
    EACH (breach, *breaches)
        if (!record_breach(options, breach, scope, error))
            return false;
    return true;
}

static void add_blocking(Pool *pool, Breaches *breaches, const char *clause, const char *message) {
    VEC_PUSH(pool, breaches, (Breach){.clause = clause, .message = message, .is_blocking = true});
}

static uint64_t seconds_left(const BuildOptions *options, const Spending *used) {
    const uint64_t budget = contract_of(options)->budgets.milliseconds;
    if (budget == 0)
        return SANDBOX_NO_TIMEOUT;
    if (budget <= used->milliseconds)
        return 1;
    const uint64_t seconds = (budget - used->milliseconds + 999) / 1000;
    return seconds > SANDBOX_NO_TIMEOUT ? SANDBOX_NO_TIMEOUT : seconds;
}

/* If the last run kept to its files, what has changed since is the principal's own doing, and the
 * workspace becomes the new base. After a run that strayed or was killed, the old base stays. */
static bool choose_base(const BuildOptions *options, const GuardScan *scan, Base *base,
                        Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = options->ledger;
    if (!contract_of(options)->limits_effects)
        return true;
    Facts facts;
    const bool is_read = facts_read_scope(local, ledger, LEDGER_READ,
                                          (FactScope){.change = scan->change}, &facts, error);
    ledger_close(ledger);
    if (!is_read)
        return false;

    const GuardedFiles *guarded = &contract_facts(&facts)->files;
    const ChangeFiles *files = guarded_files_of(guarded, scan->change);
    const bool was_killed = runs_of(&facts, scan->change)->open_run > 0;
    if (files->bases.count > 0 && (files->folder_has_strayed || was_killed))
        return true;
    if (!guard_take_base(scan, &ledger->store, base, error))
        return false;

    /* HEAD may hold the forbidden change, so it does not become part of the base. */
    if (files->commit_has_strayed) {
        const Base *earlier = guarded_own_base(guarded, scan->change);
        base->commit = earlier ? earlier->commit : (Digest){""};
    }
    return true;
}

static bool judge_input(const BuildOptions *options, bool *may_start, Error *error) {
    SCOPED_POOL(local);
    const Breaches breaches =
        contract_judge_input(local, contract_of(options), options->input_value);
    *may_start = breaches.count == 0;
    return record_breaches(options, &breaches, SCOPE_RUN, error);
}

static bool judge_refusal(const BuildOptions *options, const char *origin, Error *error) {
    SCOPED_POOL(local);
    if (!contract_of(options)->limits_effects)
        return true;
    const Breach breach = {.clause = "network",
                           .message =
                               pool_printf(local, "it called %s, which is not listed", origin),
                           .is_blocking = true};
    return record_breach(options, &breach, SCOPE_CHANGE, error);
}

static const char *find_spent_budget(const Budgets *most, const Spending *used) {
    if (budget_is_spent(most->milliseconds, used->milliseconds))
        return "max_duration_seconds";
    if (budget_is_spent(most->tokens, used->tokens))
        return "max_tokens";
    if (budget_is_spent(most->cost, used->cost))
        return "max_cost_usd";
    return NULL;
}

static bool judge_spending(const BuildOptions *options, const AgentRun *run, Build *build,
                           Error *error) {
    SCOPED_POOL(local);
    const Budgets *most = &contract_of(options)->budgets;
    const Spending *used = &build->used;
    const bool was_stopped = run->end.outcome.cause == CAUSE_TIMEOUT;
    build->spent_budget = find_spent_budget(most, used);

    Breaches breaches = {0};
    if (most->milliseconds > 0 && (used->milliseconds > most->milliseconds || was_stopped))
        add_blocking(local, &breaches, "budgets.max_duration_seconds",
                     pool_printf(local, "it ran for %.1f of %.1f seconds, as measured",
                                 (double)used->milliseconds / 1000,
                                 (double)most->milliseconds / 1000));
    if (most->tokens > 0 && used->tokens > most->tokens)
        add_blocking(local, &breaches, "budgets.max_tokens",
                     pool_printf(local,
                                 "it used %" PRIu64 " of %" PRIu64 " tokens, as the agent reports",
                                 used->tokens, most->tokens));
    if (most->cost > 0 && used->cost > most->cost)
        add_blocking(local, &breaches, "budgets.max_cost_usd",
                     pool_printf(local, "it spent $%.4f of $%.4f, as the agent reports",
                                 (double)used->cost / MILLION, (double)most->cost / MILLION));
    return record_breaches(options, &breaches, SCOPE_CHANGE, error);
}

/* What conditions can ask of the checks. Results for any other snapshot count for nothing. */
static json_t *checks_json(Pool *pool, const json_t *results, const Digest *snapshot) {
    json_t *checks = json_own(pool, json_build("{}"));
    Digest examined;
    if (!json_get_digest(results, "snapshot", &examined))
        return checks;
    if (!digest_equal(&examined, snapshot))
        return checks;

    const json_t *rows = json_object_get(results, "results");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *id = NULL;
        /* A pass after a failure that stands is no evidence of anything. */
        if (json_is_true(json_object_get(row, "flaky")))
            continue;
        if (json_get_text(row, "check", &id))
            json_put(checks, id,
                     json_build("{sO? sO?}", "exit_code", json_object_get(row, "exit_status"),
                                "status", json_object_get(row, "result")));
    }
    return checks;
}

static void judge_usage(Pool *pool, const Budgets *most, const Usage *usage, Breaches *breaches) {
    static const Breach UNREPORTED = {
        .clause = "budgets",
        .message = "the agent reported no tokens or cost in $WARRANT_USAGE, so that budget was not "
                   "checked",
        .is_blocking = false};
    const bool lacks_tokens = most->tokens > 0 && !usage->has_tokens;
    const bool lacks_cost = most->cost > 0 && !usage->has_cost;
    if (usage->is_malformed)
        add_blocking(pool, breaches, "budgets",
                     "$WARRANT_USAGE is not {\"tokens\": N, \"cost_usd\": X}");
    else if (lacks_tokens || lacks_cost)
        VEC_PUSH(pool, breaches, UNREPORTED);
}

static bool judge_output(const BuildOptions *options, const AgentRun *run, const json_t *results,
                         Error *error) {
    SCOPED_POOL(local);
    const Contract *contract = contract_of(options);
    const Buf *file = &run->end.output;
    json_t *output = NULL;
    if (file->data)
        output = json_own(local, json_loadb(file->data, file->size,
                                            JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL));

    json_t *checks = checks_json(local, results, &run->snapshot);
    Breaches breaches =
        contract_judge_output(local, contract, options->input_value, output, checks);
    if (file->data && !output)
        add_blocking(local, &breaches, "outputs",
                     "$WARRANT_OUTPUT is not a file of JSON, of at most 4 MiB");
    judge_usage(local, &contract->budgets, &run->usage, &breaches);
    return record_breaches(options, &breaches, SCOPE_RUN, error);
}

bool command_build_under_contract(Call *call, Error *error) {
    static const ContractSteps STEPS = {.seconds_left = seconds_left,
                                        .plan_mounts = mount_plan_make,
                                        .choose_base = choose_base,
                                        .judge_input = judge_input,
                                        .judge_refusal = judge_refusal,
                                        .judge_spending = judge_spending,
                                        .judge_output = judge_output};
    return build_command_run(call, &STEPS, error);
}
