#include "builder/usage.h"

#define MILLION 1000000.0
#define MOST_REPORTED 1e14

static bool read_amount(const json_t *value, double scale, uint64_t *amount) {
    const double scaled = json_number_value(value) * scale;
    if (!json_is_number(value) || scaled < 0 || scaled > MOST_REPORTED)
        return false;
    *amount = (uint64_t)(scaled + 0.5);
    return true;
}

Usage usage_read(const Buf *file) {
    SCOPED_POOL(local);
    Usage usage = {0};
    if (!file->data)
        return usage;
    const json_t *value =
        json_own(local, json_loadb(file->data, file->size, JSON_REJECT_DUPLICATES, NULL));
    const json_t *tokens = json_object_get(value, "tokens");
    const json_t *cost = json_object_get(value, "cost_usd");
    usage.has_tokens = read_amount(tokens, 1, &usage.tokens);
    usage.has_cost = read_amount(cost, MILLION, &usage.cost);

    const bool has_bad_tokens = tokens && !usage.has_tokens;
    const bool has_bad_cost = cost && !usage.has_cost;
    usage.is_malformed = !json_is_object(value) || has_bad_tokens || has_bad_cost;
    return usage;
}

json_t *usage_json(const Usage *usage) {
    json_t *tokens = usage->has_tokens ? json_count(usage->tokens) : json_null();
    json_t *cost = usage->has_cost ? json_count(usage->cost) : json_null();
    return json_build("{so so}", "tokens", tokens, "microdollars", cost);
}
