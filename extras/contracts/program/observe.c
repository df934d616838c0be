#include "extras/contracts/program/observe.h"

#include "base/text.h"
#include "builder/tool_call.h"
#include "ledger/line_scan.h"

#include <inttypes.h>

typedef struct {
    Pool *pool;
    uint64_t first;
    const char *series;
    VEC(uint64_t) runs;
    size_t finished;
    Observation *observation;
} Watch;

static uint64_t count_in(const json_t *object, const char *key, uint64_t otherwise) {
    uint64_t count = 0;
    return json_get_count(object, key, &count) ? count : otherwise;
}

static void see_call(const Watch *watch, const json_t *data) {
    Observation *seen = watch->observation;
    const char *series = NULL;
    const char *object = NULL;
    const int effect = term_find(EFFECT_NAMES, json_string_value(json_object_get(data, "effect")));
    if (!json_get_text(data, "series", &series) || !same(series, watch->series) ||
        !json_get_text(data, "object", &object))
        return;
    seen->used.tool_calls++;
    seen->used.shell_commands += effect == EFFECT_SHELL;
    if (*object == '\0')
        return;
    if (effect == EFFECT_TOOL)
        VEC_PUSH(watch->pool, &seen->tools, object);
    if (effect == EFFECT_SHELL)
        VEC_PUSH(watch->pool, &seen->programs, object);
    if (effect == EFFECT_WRITE)
        VEC_PUSH(watch->pool, &seen->write, object);
}

static bool see_finish(Watch *watch, const Entry *entry, Error *error) {
    Observation *seen = watch->observation;
    const json_t *reported = json_object_get(entry->data, "reported");
    Strings written;
    Strings hosts;
    if (!json_get_strings(watch->pool, entry->data, "written", &written) ||
        !json_get_strings(watch->pool, entry->data, "hosts", &hosts))
        return FAIL(error, "entry %" PRIu64 " is malformed", entry->seq);
    EACH (path, written)
        VEC_PUSH(watch->pool, &seen->write, text_percent_decode(watch->pool, *path));
    EACH (host, hosts)
        VEC_PUSH(watch->pool, &seen->network, *host);
    seen->is_partial |= count_in(entry->data, "written_count", 0) > written.count;
    seen->used.milliseconds += count_in(entry->data, "milliseconds", 0);
    seen->used.tokens += count_in(reported, "tokens", 0);
    seen->used.cost += count_in(reported, "microdollars", 0);
    watch->finished++;
    return true;
}

static bool see(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Watch *watch = context;
    Entry entry;
    (void)ledger;
    if (line->seq < watch->first ||
        (line->type != ENTRY_BUILD && line->type != ENTRY_CALL && line->type != ENTRY_FINISH))
        return true;
    if (!entry_parse(watch->pool, line, &entry, error))
        return false;
    if (entry.type == ENTRY_BUILD && count_in(entry.data, "first", entry.seq) == watch->first)
        VEC_PUSH(watch->pool, &watch->runs, entry.seq);
    if (entry.type == ENTRY_CALL)
        see_call(watch, entry.data);
    EACH (run, watch->runs)
        if (entry.type == ENTRY_FINISH && count_in(entry.data, "run", 0) == *run)
            return see_finish(watch, &entry, error);
    return true;
}

bool observe_build(Pool *pool, const Ledger *ledger, const Entry *start, Observation *observation,
                   Error *error) {
    Watch watch = {.pool = pool,
                   .first = count_in(start->data, "first", start->seq),
                   .observation = observation};
    *observation = (Observation){.is_recorded = true};
    if (start->type != ENTRY_BUILD || !json_get_text(start->data, "builder", &observation->name)) {
        error_set(error, "entry %" PRIu64 " is not the start of a run", start->seq);
        return FAIL_ADVISING(error, "`warrant log --type build` lists those.");
    }
    watch.series = change_name(pool, pool_printf(pool, "run %" PRIu64, watch.first));
    if (!ledger_revisit(ledger, (LedgerVisitor){see, &watch}, error))
        return false;
    if (watch.finished == 0)
        return FAIL(error, "the run of entry %" PRIu64 " has not ended", start->seq);
    return true;
}
