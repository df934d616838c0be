#include "gatekeeper/rule.h"

const ChangeRuns *runs_of(const Facts *facts, const char *change) {
    static const ChangeRuns NONE;
    const ChangeRuns *runs = change ? map_get(&facts->runs, change) : NULL;
    return runs ? runs : &NONE;
}

void runs_suppose_end(Facts *facts, const char *change) {
    ChangeRuns *runs = map_get(&facts->runs, change);
    if (runs)
        runs->open_run = 0;
    for (const Rule *const *rule = RULES; *rule; rule++)
        if ((*rule)->suppose_run_ended)
            (*rule)->suppose_run_ended(facts, change);
    if (facts->uncompromised)
        runs_suppose_end(facts->uncompromised, change);
}

static const char *copy_name(Pool *pool, const Entry *entry, const char *key) {
    const char *name = NULL;
    if (!json_get_text(entry->data, key, &name))
        return NULL;
    return pool_printf(pool, "%s", name);
}

static void follow_start(Pool *pool, ChangeRuns *runs, const Entry *entry) {
    runs->open_run = entry->seq;
    runs->builder = copy_name(pool, entry, "builder");
    runs->harness = copy_name(pool, entry, "harness");
}

static void follow_finish(ChangeRuns *runs, Event *event) {
    const LineScan *scan = event_scan(event);
    runs->held_to = scan->guard.contract;
    runs->ended_by = event->key;
    if (runs->open_run == scan->run)
        runs->open_run = 0;
}

/* `reopen --violations` sets aside a run that never ended. Nothing has judged that run. */
static void follow_reset(ChangeRuns *runs, const Entry *entry) {
    if (runs->open_run > 0 && json_is_true(json_object_get(entry->data, "violations"))) {
        runs->open_run = 0;
        runs->held_to = (Digest){""};
    }
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const char *change = event_scan(event)->change;
    if (!facts_follow_change(facts, change))
        return true;
    ChangeRuns *runs = map_slot(pool, &facts->runs, change, sizeof(ChangeRuns));
    if (event->type == ENTRY_FINISH) {
        follow_finish(runs, event);
        return true;
    }

    const Entry *entry = event_entry(event);
    if (!entry)
        return false;
    if (event->type == ENTRY_BUILD)
        follow_start(pool, runs, entry);
    else
        follow_reset(runs, entry);
    return true;
}

const Rule RULE_RUNS = {.since = EDITION_1,
                        .reads = TYPE(BUILD) | TYPE(FINISH) | TYPE(RESET),
                        .topic = TOPIC_CHANGES,
                        .follow = follow};
