#include "gatekeeper/rule.h"

/* The attempts up to a snapshot that has passed, or up to now. */
typedef struct {
    AttemptCount attempts;
    Digest passed; /* its text is empty if there is none */
} Streak;

typedef struct {
    /* Since the last reset, as warrants state them. */
    AttemptCount binding;
    AttemptCount any;
    Digest reset_key;

    /* Since the last reset, as they are held against the limit. */
    VEC(Streak) streaks;
    Index promises; /* AttemptCount, by the promise that was claimed */
    Index checks;   /* the set of snapshots that have failed it, by a check's ID */
} ChangeAttempts;

static const ChangeAttempts *attempts_of(const Facts *facts, const char *change) {
    static const ChangeAttempts NONE;
    const ChangeAttempts *record = change ? index_get(&facts->attempts.changes, change) : NULL;
    return record ? record : &NONE;
}

static void count_event(Pool *pool, AttemptCount *count, Event *event, HiddenOutcome outcome) {
    const Digest *snapshot = &event_scan(event)->snapshot;
    if (event->type == ENTRY_ATTEMPT)
        attempt_announce(pool, count, event->seq, snapshot);
    else
        attempt_settle(pool, count, event->seq, snapshot, outcome);
}

static void follow_binding(Pool *pool, ChangeAttempts *record, Event *event) {
    const LineScan *scan = event_scan(event);
    const HiddenOutcome outcome = scan->hidden == HIDDEN_PENDING ? HIDDEN_PASSED : scan->hidden;
    /* One failure of a pending promise's check says nothing of the others in its run. */
    if (scan->is_partial && outcome != HIDDEN_FAILED)
        return;
    if (record->streaks.count == 0)
        VEC_PUSH(pool, &record->streaks, (Streak){0});
    Streak *streak = &record->streaks.items[record->streaks.count - 1];
    count_event(pool, &record->binding, event, outcome);
    count_event(pool, &streak->attempts, event, outcome);
    const bool has_passed =
        outcome == HIDDEN_PASSED && !attempt_of(&record->binding, &scan->snapshot).has_failed;
    if (has_passed && streak->attempts.count > 0) {
        streak->passed = scan->snapshot;
        VEC_PUSH(pool, &record->streaks, (Streak){0});
    }
}

static void follow_run(Pool *pool, ChangeAttempts *record, Event *event) {
    const LineScan *scan = event_scan(event);
    const HiddenOutcome outcome = scan->hidden == HIDDEN_PENDING ? HIDDEN_FAILED : scan->hidden;
    const Strings delivers = line_scan_delivers(event->scratch, scan);
    follow_binding(pool, record, event);
    count_event(pool, &record->any, event, outcome);
    EACH (promise, delivers)
        count_event(pool, facts_slot(pool, &record->promises, *promise, sizeof(AttemptCount)),
                    event, outcome);
    if (outcome != HIDDEN_FAILED)
        return;
    const Strings failures = line_scan_failures(event->scratch, scan);
    EACH (id, failures)
        (void)index_add(pool, facts_slot(pool, &record->checks, *id, sizeof(Index)),
                        scan->snapshot.text);
}

static bool follow_reset(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_entry(event);
    const char *change = NULL;
    if (!entry || !json_get_text(entry->data, "change", &change))
        return false;
    if (!json_is_true(json_object_get(entry->data, "attempts")))
        return true;
    ChangeAttempts *record =
        facts_slot(pool, &facts->attempts.changes, change, sizeof(ChangeAttempts));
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
        (void)index_add(pool, &attempts->failed_binding, scan->snapshot.text);
    if (scan->hidden == HIDDEN_FAILED || scan->hidden == HIDDEN_PENDING)
        (void)index_add(pool, &attempts->failed_any, scan->snapshot.text);
    const bool is_hidden_run = event->type == ENTRY_ATTEMPT || scan->hidden != HIDDEN_UNRUN;
    if (is_hidden_run && facts_follow_change(facts, scan->change))
        follow_run(pool, facts_slot(pool, &attempts->changes, scan->change, sizeof(ChangeAttempts)),
                   event);
    return true;
}

/* The streaks need no mending here, since they are counted in the sound facts too. */
static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    const Index *changes = &facts->attempts.changes;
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
    const char *change;
    const Strings *delivers;
    uint64_t limit;        /* 0 for none */
    const Digest *running; /* a snapshot whose announcements do not count, or NULL */
} CountOrder;

static size_t count_of(const AttemptCount *count, const Digest *running) {
    const Attempt attempt = running ? attempt_of(count, running) : (Attempt){0};
    const bool is_only_announced = attempt.open > 0 && !attempt.has_failed;
    return count->count - is_only_announced;
}

static size_t count_streaks(const ChangeAttempts *record, const CountOrder *order) {
    size_t count = 0;
    EACH (streak, record->streaks) {
        count += count_of(&streak->attempts, order->running);
        /* A pass that comes too late starts nothing again, and nor does one of a snapshot that has
         * failed other checks since. */
        const bool is_in_time = order->limit == 0 || count <= order->limit;
        const bool has_passed = streak->passed.text[0] != '\0' &&
                                !attempt_of(&record->binding, &streak->passed).has_failed;
        if (has_passed && is_in_time)
            count = 0;
    }
    return count;
}

/* A promise's count ends only with its delivery. Else passing the checks that bind, which the code
 * before the change does too, would buy new attempts. */
static size_t count_attempts(const Facts *facts, const CountOrder *order) {
    const ChangeAttempts *record = attempts_of(facts, order->change);
    size_t most = count_streaks(record, order);
    EACH (promise, *order->delivers) {
        const AttemptCount *count = index_get(&record->promises, *promise);
        if (count && !strings_has(&facts->delivered, *promise))
            most = larger(most, count_of(count, order->running));
    }
    return facts->sound ? larger(most, count_attempts(facts->sound, order)) : most;
}

size_t attempts_count(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers) {
    const CountOrder order = {change, delivers, policy_max_attempts(&baseline->policy), NULL};
    return count_attempts(facts, &order);
}

bool attempts_are_spent(const Baseline *baseline, const Facts *facts, const char *change,
                        const Strings *delivers) {
    const uint64_t limit = policy_max_attempts(&baseline->policy);
    return limit > 0 && attempts_count(baseline, facts, change, delivers) > limit;
}

bool attempts_may_run(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers) {
    const uint64_t limit = policy_max_attempts(&baseline->policy);
    const CountOrder order = {change, delivers, limit, &facts->snapshot};
    return limit == 0 || count_attempts(facts, &order) <= limit;
}

AttemptTotals attempts_totals(const Facts *facts, const char *change, bool counts_pending) {
    const ChangeAttempts *record = attempts_of(facts, change);
    if (counts_pending)
        return (AttemptTotals){record->any.count, facts->attempts.failed_any.count};
    return (AttemptTotals){record->binding.count, facts->attempts.failed_binding.count};
}

size_t attempts_failures_of(const Facts *facts, const char *change, const Check *check) {
    const ChangeAttempts *record = attempts_of(facts, change);
    const Index *failed = index_get(&record->checks, check->label.id);
    const Index *all = &record->any.snapshots;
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

static void judge(GateContext *context, const Gate *gate) {
    const Request *request = context->request;
    const AttemptTotals totals =
        attempts_totals(context->facts, request->change, request->delivers.count > 0);
    /* The first edition has no default, and no pass starts its count again. */
    uint64_t limit = gate->max_attempts;
    size_t attempts = totals.own;
    if (request->edition >= EDITION_2) {
        limit = policy_gate_attempts(&context->baseline->policy, gate);
        attempts = count_attempts(context->facts,
                                  &(CountOrder){request->change, &request->delivers, limit, NULL});
    }
    if (limit > 0 && attempts > limit)
        gate_deny(context, (Remark){.code = REASON_TOO_MANY_ATTEMPTS,
                                    .gate = gate,
                                    .attempts = attempts,
                                    .attempts_in_all = totals.in_all,
                                    .most_attempts = limit});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    digests_add(pool, keys, &attempts_of(facts, decision->request.change)->reset_key);
}

const Rule RULE_ATTEMPTS = {.name = "attempts",
                            .since = EDITION_1,
                            .reads = TYPE(ATTEMPT) | TYPE(VERIFY) | TYPE(RESET),
                            .topic = TOPIC_CHANGES,
                            .follow = follow,
                            .void_key = void_key,
                            .judges_prior_gates = true,
                            .judge = judge,
                            .relied_on = relied_on};
