#include "extras/contracts/lib/format/contract.h"

#include <inttypes.h>
#include <string.h>

const BudgetKind BUDGET_KINDS[BUDGET_KIND_COUNT] = {
    {"max_cost_usd", offsetof(Budgets, cost), 1000000},
    {"max_tokens", offsetof(Budgets, tokens), 1},
    {"max_tool_calls", offsetof(Budgets, tool_calls), 1},
    {"max_shell_commands", offsetof(Budgets, shell_commands), 1},
    {"max_duration_seconds", offsetof(Budgets, milliseconds), 1000},
};

uint64_t budget_amount(const Budgets *budgets, const BudgetKind *kind) {
    uint64_t amount = 0;
    memcpy(&amount, (const char *)budgets + kind->offset, sizeof amount);
    return amount;
}

void budget_set(Budgets *budgets, const BudgetKind *kind, uint64_t amount) {
    memcpy((char *)budgets + kind->offset, &amount, sizeof amount);
}

bool budget_is_spent(uint64_t most, uint64_t used) {
    return most > 0 && used >= most;
}

const char *budget_spell(Pool *pool, const BudgetKind *kind, uint64_t amount) {
    Buf text = buf_new(pool);
    uint64_t rest = amount % kind->scale;
    buf_printf(&text, "%" PRIu64 "%s", amount / kind->scale, rest ? "." : "");
    for (uint64_t place = kind->scale / 10; rest > 0 && place > 0; place /= 10) {
        buf_printf(&text, "%" PRIu64, rest / place);
        rest %= place;
    }
    return text.data;
}
