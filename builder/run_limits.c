#include "builder/run_limits.h"

#include <inttypes.h>

#define MILLION 1000000.0
#define MOST_REPORTED 1e14

static bool read_amount(const json_t *value, double scale, uint64_t *amount) {
    const double scaled = json_number_value(value) * scale;
    const bool is_sound = json_is_number(value) && scaled >= 0 && scaled <= MOST_REPORTED;
    *amount = is_sound ? (uint64_t)(scaled + 0.5) : 0;
    return is_sound;
}

Usage usage_read(const Buf *file) {
    SCOPED_POOL(local);
    const json_t *value =
        file->data
            ? json_own(local, json_loadb(file->data, file->size, JSON_REJECT_DUPLICATES, NULL))
            : NULL;
    const json_t *tokens = json_object_get(value, "tokens");
    const json_t *cost = json_object_get(value, "cost_usd");
    Usage usage = {0};
    usage.has_tokens = read_amount(tokens, 1, &usage.tokens);
    usage.has_cost = read_amount(cost, MILLION, &usage.cost);
    usage.is_malformed = (file->data && !json_is_object(value)) || (tokens && !usage.has_tokens) ||
                         (cost && !usage.has_cost);
    return usage;
}

json_t *usage_json(const Usage *usage) {
    return json_build("{so so}", "tokens",
                      usage->has_tokens ? json_count(usage->tokens) : json_null(), "microdollars",
                      usage->has_cost ? json_count(usage->cost) : json_null());
}

uint64_t run_limits_timeout(const Contract *contract, const Budgets *used) {
    const uint64_t budget = contract ? contract->budgets.milliseconds : 0;
    const uint64_t seconds =
        budget > used->milliseconds ? (budget - used->milliseconds + 999) / 1000 : 1;
    return budget == 0 || seconds > SANDBOX_NO_TIMEOUT ? SANDBOX_NO_TIMEOUT : seconds;
}

static void add(Pool *pool, Breaches *breaches, const char *clause, const char *message) {
    VEC_PUSH(pool, breaches, (Breach){clause, message, true});
}

Breaches run_limits_spend(Pool *pool, const Contract *contract, const AgentEnd *end,
                          const Usage *usage, Budgets *used) {
    const Budgets most = contract ? contract->budgets : (Budgets){0};
    Breaches breaches = {0};
    used->milliseconds += end->outcome.milliseconds;
    used->tokens += usage->tokens;
    used->cost += usage->cost;
    if (most.milliseconds > 0 &&
        (used->milliseconds > most.milliseconds || end->outcome.cause == CAUSE_TIMEOUT))
        add(pool, &breaches, "budgets.max_duration_seconds",
            pool_printf(pool, "it ran for %.1f of %.1f seconds, as measured",
                        (double)used->milliseconds / 1000, (double)most.milliseconds / 1000));
    if (most.tokens > 0 && used->tokens > most.tokens)
        add(pool, &breaches, "budgets.max_tokens",
            pool_printf(pool, "it used %" PRIu64 " of %" PRIu64 " tokens, as the agent reports",
                        used->tokens, most.tokens));
    if (most.cost > 0 && used->cost > most.cost)
        add(pool, &breaches, "budgets.max_cost_usd",
            pool_printf(pool, "it spent $%.4f of $%.4f, as the agent reports",
                        (double)used->cost / MILLION, (double)most.cost / MILLION));
    return breaches;
}

const char *run_limits_spent(const Contract *contract, const Budgets *used) {
    const Budgets most = contract ? contract->budgets : (Budgets){0};
    if (most.milliseconds > 0 && used->milliseconds >= most.milliseconds)
        return "max_duration_seconds";
    if (most.tokens > 0 && used->tokens >= most.tokens)
        return "max_tokens";
    return most.cost > 0 && used->cost >= most.cost ? "max_cost_usd" : NULL;
}

json_t *run_limits_checks(Pool *pool, const json_t *results, const Digest *snapshot) {
    json_t *checks = json_own(pool, json_build("{}"));
    const json_t *rows = json_object_get(results, "results");
    Digest examined;
    if (!json_get_digest(results, "snapshot", &examined) || !digest_equal(&examined, snapshot))
        return checks;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *id = NULL;
        /* A pass after a failure that stands is no evidence of anything. */
        if (json_get_text(row, "check", &id) && !json_is_true(json_object_get(row, "flaky")))
            json_put(checks, id,
                     json_build("{sO? sO?}", "exit_code", json_object_get(row, "exit_status"),
                                "status", json_object_get(row, "result")));
    }
    return checks;
}

Breaches run_limits_judge(Pool *pool, const Contract *contract, json_t *input, const Buf *output,
                          const Usage *usage, json_t *checks) {
    if (!contract)
        return (Breaches){0};
    json_t *value = output->data
                        ? json_own(pool, json_loadb(output->data, output->size,
                                                    JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL))
                        : NULL;
    Breaches breaches = contract_judge_output(pool, contract, input, value, checks);
    const Budgets *most = &contract->budgets;
    if (output->data && !value)
        add(pool, &breaches, "outputs", "$WARRANT_OUTPUT is not a file of JSON, of at most 4 MiB");
    if (usage->is_malformed)
        add(pool, &breaches, "budgets", "$WARRANT_USAGE is not {\"tokens\": N, \"cost_usd\": X}");
    else if ((most->tokens > 0 && !usage->has_tokens) || (most->cost > 0 && !usage->has_cost))
        VEC_PUSH(pool, &breaches,
                 (Breach){"budgets",
                          "the agent reported no tokens or cost in $WARRANT_USAGE, so that budget "
                          "was not checked",
                          false});
    return breaches;
}
