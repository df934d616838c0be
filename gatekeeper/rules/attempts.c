#include "gatekeeper/rule.h"

#include <inttypes.h>

/* The attempts up to a snapshot that has passed, or up to now. */
typedef struct {
    AttemptCount attempts;
    bool has_passed; /* and has not failed other checks since */
} Streak;

typedef struct {
    /* Since the last reset, as warrants state them. */
    AttemptCount binding;
    AttemptCount any;
    Digest reset_key;

    /* Since the last reset, as they are held against the limit. */
    VEC(Streak) streaks;
    Map passes;   /* the place of the streak that it has ended, by snapshot */
    Map promises; /* AttemptCount, by the promise that was claimed */
    Map checks;   /* the set of snapshots that have failed it, by a check's ID */
} ChangeAttempts;

static const ChangeAttempts *attempts_of(const Facts *facts, const char *change) {
    static const ChangeAttempts NONE;
    const ChangeAttempts *record = change ? map_get(&facts->attempts.changes, change) : NULL;
    return record ? record : &NONE;
}

static void count_event(Pool *pool, AttemptCount *count, Event *event, HiddenOutcome outcome) {
    const LineScan *scan = event_scan(event);
    /* A pass of some of the checks answers one announcement, as a run that was blocked does. */
    if (scan->is_incomplete && outcome == HIDDEN_PASSED)
        outcome = HIDDEN_BLOCKED;
    if (event->type == ENTRY_ATTEMPT)
        attempt_announce(pool, count, event->seq, &scan->snapshot, scan->shard);
    else
        attempt_settle(pool, count, event->seq, &scan->snapshot, outcome);
}

static void end_streak(Pool *pool, ChangeAttempts *record, const Digest *snapshot) {
    const size_t last = record->streaks.count - 1;
    if (record->streaks.items[last].attempts.count == 0 ||
        attempt_of(&record->binding, snapshot).has_failed)
        return;
    record->streaks.items[last].has_passed = true;
    *(size_t *)map_slot(pool, &record->passes, snapshot->text, sizeof last) = last;
    VEC_PUSH(pool, &record->streaks, (Streak){0});
}

static void follow_binding(Pool *pool, ChangeAttempts *record, Event *event) {
    const LineScan *scan = event_scan(event);
    const HiddenOutcome outcome = scan->hidden == HIDDEN_PENDING ? HIDDEN_PASSED : scan->hidden;
    /* One failure of a pending promise's check says nothing of the others in its run. */
    if (scan->is_partial && outcome != HIDDEN_FAILED)
        return;
    if (record->streaks.count == 0)
        VEC_PUSH(pool, &record->streaks, (Streak){0});
    count_event(pool, &record->binding, event, outcome);
    count_event(pool, &record->streaks.items[record->streaks.count - 1].attempts, event, outcome);
    const size_t *ended = map_get(&record->passes, scan->snapshot.text);
    if (outcome == HIDDEN_FAILED && ended)
        record->streaks.items[*ended].has_passed = false;
    if (outcome == HIDDEN_PASSED && !scan->is_incomplete)
        end_streak(pool, record, &scan->snapshot);
}

static void follow_run(Pool *pool, ChangeAttempts *record, Event *event) {
    const LineScan *scan = event_scan(event);
    const HiddenOutcome outcome = scan->hidden == HIDDEN_PENDING ? HIDDEN_FAILED : scan->hidden;
    const Strings delivers = line_scan_delivers(event->scratch, scan);
    follow_binding(pool, record, event);
    count_event(pool, &record->any, event, outcome);
    EACH (promise, delivers)
        count_event(pool, map_slot(pool, &record->promises, *promise, sizeof(AttemptCount)), event,
                    outcome);
    if (outcome != HIDDEN_FAILED)
        return;
    const Strings failures = line_scan_failures(event->scratch, scan);
    EACH (id, failures)
        (void)map_add(pool, map_slot(pool, &record->checks, *id, sizeof(Map)), scan->snapshot.text);
}

static bool follow_reset(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_entry(event);
    const char *change = NULL;
    if (!entry || !json_get_text(entry->data, "change", &change))
        return false;
    if (!json_is_true(json_object_get(entry->data, "attempts")))
        return true;
    ChangeAttempts *record =
        map_slot(pool, &facts->attempts.changes, change, sizeof(ChangeAttempts));
    *record = (ChangeAttempts){record->binding, record->any, .reset_key = entry->key};
    record->binding.count = record->any.count = 0;
    record->binding.reset = record->any.reset = entry->seq;
    return true;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    AttemptFacts *attempts = &facts->attempts;
    if (event->type == ENTRY_RESET)
        return follow_reset(pool, facts, event);
    const LineScan *scan = event_scan(event);
    if (scan->hidden == HIDDEN_FAILED)
        (void)map_add(pool, &attempts->failed_binding, scan->snapshot.text);
    if (scan->hidden == HIDDEN_FAILED || scan->hidden == HIDDEN_PENDING)
        (void)map_add(pool, &attempts->failed_any, scan->snapshot.text);
    if (scan->hidden == HIDDEN_FAILED || (scan->hidden == HIDDEN_PENDING && scan->delivers.start))
        (void)map_add(pool, &attempts->failed_claimed, scan->snapshot.text);
    const bool is_hidden_run = event->type == ENTRY_ATTEMPT || scan->hidden != HIDDEN_UNRUN;
    if (is_hidden_run && facts_follow_change(facts, scan->change))
        follow_run(pool, map_slot(pool, &attempts->changes, scan->change, sizeof(ChangeAttempts)),
                   event);
    return true;
}

/* The streaks need no mending here, since they are counted in the sound facts too. */
static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    const Map *changes = &facts->attempts.changes;
    (void)pool;
    for (size_t i = 0; i < changes->capacity; i++) {
        ChangeAttempts *record = changes->slots[i].value;
        if (!record || !digest_equal(&record->reset_key, key))
            continue;
        record->binding.count = record->binding.total;
        record->any.count = record->any.total;
        record->binding.reset = record->any.reset = 0;
        record->reset_key = (Digest){""};
    }
}

static size_t larger(size_t one, size_t other) {
    return one > other ? one : other;
}

typedef struct {
    const Policy *policy;
    const char *change;
    const Strings *delivers;
    uint64_t limit;        /* 0 for none */
    const Digest *running; /* a snapshot whose latest run does not count yet, or NULL */
} CountOptions;

/* Each run of a snapshot counts, since code that reads the clock can ask a new question each time.
 */
static size_t count_of(const AttemptCount *count, const Digest *running) {
    const bool is_running = running && attempt_of(count, running).open > 0;
    return count->count + count->repeats - is_running;
}

static size_t count_streaks(const ChangeAttempts *record, const CountOptions *options) {
    size_t count = 0;
    EACH (streak, record->streaks) {
        count += count_of(&streak->attempts, streak->has_passed ? NULL : options->running);
        /* A pass that comes too late starts nothing again. */
        const bool is_in_time = options->limit == 0 || count <= options->limit;
        if (streak->has_passed && is_in_time)
            count = 0;
    }
    return count;
}

/* A promise's count ends only with its delivery. Else passing the checks that bind, which the code
 * before the change does too, would buy new attempts. */
static size_t count_promises(const Facts *facts, const CountOptions *options) {
    const ChangeAttempts *record = attempts_of(facts, options->change);
    size_t most = 0;
    EACH (promise, *options->delivers) {
        const AttemptCount *count = map_get(&record->promises, *promise);
        const bool is_pending = strings_has(&options->policy->pending, *promise) &&
                                !strings_has(&facts->delivered, *promise) &&
                                !strings_has(&facts->landed, *promise);
        if (count && is_pending)
            most = larger(most, count_of(count, options->running));
    }
    return most;
}

static size_t count_attempts(const Facts *facts, const CountOptions *options) {
    const size_t most = larger(count_streaks(attempts_of(facts, options->change), options),
                               count_promises(facts, options));
    return facts->uncompromised ? larger(most, count_attempts(facts->uncompromised, options))
                                : most;
}

static CountOptions order_of(const Baseline *baseline, const char *change,
                             const Strings *delivers) {
    const Policy *policy = &baseline->policy;
    return (CountOptions){policy, change, delivers, policy_max_attempts(policy), NULL};
}

size_t attempts_count(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers) {
    const CountOptions options = order_of(baseline, change, delivers);
    return count_attempts(facts, &options);
}

bool attempts_are_spent(const Baseline *baseline, const Facts *facts, const char *change,
                        const Strings *delivers) {
    const CountOptions options = order_of(baseline, change, delivers);
    return options.limit > 0 && count_attempts(facts, &options) > options.limit;
}

bool attempts_may_run(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers) {
    CountOptions options = order_of(baseline, change, delivers);
    options.running = &facts->snapshot;
    return options.limit == 0 || count_attempts(facts, &options) <= options.limit;
}

AttemptTotals attempts_totals(const Facts *facts, const char *change, bool counts_pending) {
    const ChangeAttempts *record = attempts_of(facts, change);
    if (counts_pending)
        return (AttemptTotals){record->any.count, facts->attempts.failed_any.count};
    return (AttemptTotals){record->binding.count, facts->attempts.failed_binding.count};
}

AttemptTotals attempts_stated(const Baseline *baseline, const Facts *facts,
                              const Request *request) {
    const bool claims = request->delivers.count > 0;
    if (request->edition == EDITION_1 || !claims)
        return attempts_totals(facts, request->change, claims);
    /* A builder reads these, so they leave out what a principal's own run has found of a promise.
     */
    const CountOptions options = order_of(baseline, request->change, &request->delivers);
    const size_t binding = attempts_of(facts, request->change)->binding.count;
    return (AttemptTotals){larger(binding, count_promises(facts, &options)),
                           facts->attempts.failed_claimed.count};
}

size_t attempts_failures_of(const Facts *facts, const char *change, const Check *check) {
    const ChangeAttempts *record = attempts_of(facts, change);
    const Map *failed = map_get(&record->checks, check->label.id);
    const Map *all = &record->any.snapshots;
    size_t count = failed ? failed->count : 0;
    for (size_t i = 0; i < all->capacity; i++) {
        const Attempt *attempt = all->slots[i].value;
        if (!attempt || same(all->slots[i].key, facts->snapshot.text))
            continue;
        if (attempt->open > 0 && !attempt->has_failed && attempt->since > record->any.reset)
            count++;
    }
    return count;
}

size_t attempts_unanswered(const Facts *facts, const char *change) {
    const Attempt attempt = attempt_of(&attempts_of(facts, change)->any, &facts->snapshot);
    return attempt.has_failed ? 0 : attempt.open;
}

typedef struct {
    AttemptTotals totals;
    uint64_t limit;
} AttemptDetail;

static void record_attempts(json_t *value, const Reason *reason) {
    const AttemptDetail *detail = reason->detail;
    json_put(value, "attempts", json_count(detail->totals.own));
    json_put(value, "attempts_in_all", json_count(detail->totals.in_all));
}

static const char *describe_too_many_attempts(Pool *pool, const Reason *reason) {
    const AttemptDetail *detail = reason->detail;
    return pool_printf(pool,
                       "%s of this change failed hidden checks, and the gate %s allows %" PRIu64
                       ", until a principal runs `warrant reopen --attempts`",
                       text_count(pool, detail->totals.own, "snapshot"), reason->gate->name,
                       detail->limit);
}

const ReasonKind REASON_TOO_MANY_ATTEMPTS = {.code = "too_many_attempts",
                                             .disclosure = DISCLOSE_ALL,
                                             .describe = describe_too_many_attempts,
                                             .record = record_attempts};

static const char *describe_attempts(Pool *pool, const Reason *reason) {
    const AttemptDetail *detail = reason->detail;
    return pool_printf(pool,
                       "%s failed hidden checks for this change, and %zu in all; each verdict "
                       "told a little of them",
                       text_count(pool, detail->totals.own, "snapshot"), detail->totals.in_all);
}

static const ReasonKind REBUTTAL_ATTEMPTS = {.code = "attempts",
                                             .is_rebuttal = true,
                                             .disclosure = DISCLOSE_ALL,
                                             .describe = describe_attempts,
                                             .record = record_attempts};

void attempts_rebut(Pool *pool, const Baseline *baseline, const Facts *facts,
                    const Request *request, Reasons *rebuttals) {
    const AttemptTotals totals = attempts_stated(baseline, facts, request);
    if (totals.own + totals.in_all == 0)
        return;
    AttemptDetail *detail = POOL_NEW(pool, AttemptDetail);
    detail->totals = totals;
    VEC_PUSH(pool, rebuttals, (Reason){.kind = &REBUTTAL_ATTEMPTS, .detail = detail});
}

static void judge(GateContext *context, const Gate *gate) {
    const Request *request = context->request;
    const AttemptTotals totals = attempts_stated(context->baseline, context->facts, request);
    /* The first edition has no default, and no pass starts its count again. */
    uint64_t limit = gate->max_attempts;
    size_t attempts = totals.own;
    if (request->edition >= EDITION_2) {
        CountOptions options = order_of(context->baseline, request->change, &request->delivers);
        limit = options.limit = policy_gate_attempts(options.policy, gate);
        attempts = count_attempts(context->facts, &options);
    }
    if (limit == 0 || attempts <= limit)
        return;
    AttemptDetail *detail = POOL_NEW(context->pool, AttemptDetail);
    *detail = (AttemptDetail){.totals = {.own = attempts, .in_all = totals.in_all}, .limit = limit};
    gate_deny(context, (Reason){.kind = &REASON_TOO_MANY_ATTEMPTS, .gate = gate, .detail = detail});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    digests_add(pool, keys, &attempts_of(facts, decision->request.change)->reset_key);
}

const Rule RULE_ATTEMPTS = {.since = EDITION_1,
                            .reads = TYPE(ATTEMPT) | TYPE(VERIFY) | TYPE(RESET),
                            .topic = TOPIC_CHANGES,
                            .follow = follow,
                            .void_key = void_key,
                            .judges_prior_gates = true,
                            .judge = judge,
                            .relied_on = relied_on};
