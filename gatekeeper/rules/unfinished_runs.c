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
    EACH (violation, facts->violations)
        if (violation->scope == SCOPE_RUN && same(violation->change, change))
            violation->is_superseded = true;
    if (facts->uncompromised)
        runs_suppose_end(facts->uncompromised, change);
}

static const char *copy_name(Pool *pool, const Entry *entry, const char *key) {
    const char *name = NULL;
    return json_get_text(entry->data, key, &name) ? pool_printf(pool, "%s", name) : NULL;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const LineScan *scan = event_scan(event);
    if (!facts_follow_change(facts, scan->change))
        return true;
    ChangeRuns *runs = map_slot(pool, &facts->runs, scan->change, sizeof(ChangeRuns));
    if (event->type == ENTRY_FINISH) {
        runs->held_to = scan->guard.contract;
        runs->ended_by = event->key;
        if (runs->open_run == scan->run)
            runs->open_run = 0;
        return true;
    }
    const Entry *entry = event_entry(event);
    if (!entry)
        return false;
    if (event->type == ENTRY_BUILD) {
        runs->open_run = entry->seq;
        runs->builder = copy_name(pool, entry, "builder");
        runs->harness = copy_name(pool, entry, "harness");
    } else if (runs->open_run > 0 && json_is_true(json_object_get(entry->data, "violations"))) {
        runs->open_run = 0;
        runs->held_to = (Digest){""};
    }
    return true;
}

static const ReasonKind REASON_RUN_UNFINISHED = {
    .code = "run_unfinished",
    .disclosure = DISCLOSE_ALL,
    .words = "this change's last run has not ended, so it was not held to the contract; if it "
             "was killed, build again"};

static void judge(GateContext *context, const Gate *gate) {
    const ChangeRuns *runs = runs_of(context->facts, context->request->change);
    (void)gate;
    if (context->baseline->contract && runs->open_run > 0)
        gate_deny(context, (Reason){.kind = &REASON_RUN_UNFINISHED});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    const ChangeRuns *runs = runs_of(facts, decision->request.change);
    if (runs->held_to.text[0] != '\0')
        digests_add(pool, keys, &runs->ended_by);
}

const Rule RULE_RUNS = {.since = EDITION_1,
                        .reads = TYPE(BUILD) | TYPE(FINISH) | TYPE(RESET),
                        .topic = TOPIC_CHANGES,
                        .follow = follow,
                        .judge = judge,
                        .relied_on = relied_on};
