/* Rule: a change may fail the hidden checks only so often (`max_attempts`).
 *
 * Each verdict tells a builder a little about the hidden checks, so with unlimited tries it could
 * fit its code to them. There are two counts, and the larger is compared with the limit. The
 * change's count starts again whenever the change passes within the limit. The count of a pending
 * promise that the change claims to deliver does not. A principal can reset both. */
#include "gatekeeper/rule.h"

#include <inttypes.h>

/* A run of failed attempts. It ends with a snapshot that passes, or is still going on. */
typedef struct {
    AttemptCount attempts;
    bool has_passed; /* it ended with a pass, and that snapshot has not failed since */
} Streak;

typedef struct {
    /* The totals that decisions record. */
    AttemptCount binding; /* failures of the checks of promises that are not pending */
    AttemptCount any;     /* failures of any hidden check */
    Digest reset_key;     /* that signed the last reset */

    /* What is compared with a limit. A reset empties all of these. */
    VEC(Streak) streaks;
    Map passes;   /* the index of the streak that it ended, by passing snapshot */
    Map promises; /* AttemptCount, by the promise that was claimed */
    Map checks;   /* the set of snapshots that have failed it, by a check's ID */
} ChangeAttempts;

static const ChangeAttempts *attempts_of(const Facts *facts, const char *change) {
    static const ChangeAttempts NONE;
    if (!change)
        return &NONE;
    const ChangeAttempts *record = map_get(&facts->attempts.changes, change);
    return record ? record : &NONE;
}

static void count_event(Pool *pool, AttemptCount *count, Event *event, HiddenOutcome outcome) {
    const LineScan *scan = event_scan(event);
    /* A pass of only some of the checks must not clear other runs that were broken off. So it
     * answers only its own announcement, as a blocked run does. */
    if (scan->is_incomplete && outcome == HIDDEN_PASSED)
        outcome = HIDDEN_BLOCKED;
    if (event->type == ENTRY_ATTEMPT)
        attempt_announce(pool, count, event->seq, &scan->snapshot, scan->shard);
    else
        attempt_settle(pool, count, event->seq, &scan->snapshot, outcome);
}

static void end_streak(Pool *pool, ChangeAttempts *record, const Digest *snapshot) {
    const size_t last = record->streaks.count - 1;
    Streak *streak = &record->streaks.items[last];
    if (streak->attempts.count == 0)
        return;
    /* A snapshot that has both failed and passed starts no new count. */
    if (attempt_of(&record->binding, snapshot).has_failed)
        return;

    streak->has_passed = true;
    size_t *ended = map_slot(pool, &record->passes, snapshot->text, sizeof *ended);
    *ended = last;
    VEC_PUSH(pool, &record->streaks, (Streak){0});
}

/* Follows the change's own count, for which failing only the checks of pending promises is a
 * pass. */
static void follow_binding(Pool *pool, ChangeAttempts *record, Event *event) {
    const LineScan *scan = event_scan(event);
    const HiddenOutcome outcome = scan->hidden == HIDDEN_PENDING ? HIDDEN_PASSED : scan->hidden;
    /* A partial entry holds one failure of an unfinished run. If that is a failure of a pending
     * promise, it does not show that the other checks have passed. */
    if (scan->is_partial && outcome != HIDDEN_FAILED)
        return;

    if (record->streaks.count == 0)
        VEC_PUSH(pool, &record->streaks, (Streak){0});
    count_event(pool, &record->binding, event, outcome);
    count_event(pool, &record->streaks.items[record->streaks.count - 1].attempts, event, outcome);
    /* If the snapshot that ended a streak fails after all, that streak counts again. */
    const size_t *ended = map_get(&record->passes, scan->snapshot.text);
    if (outcome == HIDDEN_FAILED && ended)
        record->streaks.items[*ended].has_passed = false;
    if (outcome == HIDDEN_PASSED && !scan->is_incomplete)
        end_streak(pool, record, &scan->snapshot);
}

static void follow_run(Pool *pool, ChangeAttempts *record, Event *event) {
    follow_binding(pool, record, event);

    /* For the other counts, failing a check of a pending promise is a failure like any other. */
    const LineScan *scan = event_scan(event);
    const HiddenOutcome outcome = scan->hidden == HIDDEN_PENDING ? HIDDEN_FAILED : scan->hidden;
    count_event(pool, &record->any, event, outcome);
    const Strings delivers = line_scan_delivers(event->scratch, scan);
    EACH (promise, delivers) {
        AttemptCount *count = map_slot(pool, &record->promises, *promise, sizeof *count);
        count_event(pool, count, event, outcome);
    }
    if (outcome != HIDDEN_FAILED)
        return;

    const Strings failures = line_scan_failures(event->scratch, scan);
    EACH (id, failures) {
        Map *snapshots = map_slot(pool, &record->checks, *id, sizeof *snapshots);
        (void)map_add(pool, snapshots, scan->snapshot.text);
    }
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
    /* The totals are kept, in case the key that signed this reset turns out to be compromised. */
    *record =
        (ChangeAttempts){.binding = record->binding, .any = record->any, .reset_key = entry->key};
    record->binding.count = 0;
    record->binding.reset = entry->seq;
    record->any.count = 0;
    record->any.reset = entry->seq;
    return true;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    if (event->type == ENTRY_RESET)
        return follow_reset(pool, facts, event);

    AttemptFacts *attempts = &facts->attempts;
    const LineScan *scan = event_scan(event);
    const bool failed_binding = scan->hidden == HIDDEN_FAILED;
    const bool failed_pending = scan->hidden == HIDDEN_PENDING;
    const bool claims_promises = scan->delivers.start != NULL;
    if (failed_binding)
        (void)map_add(pool, &attempts->failed_binding, scan->snapshot.text);
    if (failed_binding || failed_pending)
        (void)map_add(pool, &attempts->failed_any, scan->snapshot.text);
    if (failed_binding || (failed_pending && claims_promises))
        (void)map_add(pool, &attempts->failed_claimed, scan->snapshot.text);

    const bool is_hidden_run = event->type == ENTRY_ATTEMPT || scan->hidden != HIDDEN_UNRUN;
    if (is_hidden_run && facts_follow_change(facts, scan->change)) {
        ChangeAttempts *record = map_slot(pool, &attempts->changes, scan->change, sizeof *record);
        follow_run(pool, record, event);
    }
    return true;
}

/* Undoes the resets that the key has signed, for the totals. The streaks that a reset has emptied
 * need no repair: count_attempts also counts in `facts->uncompromised`, which never saw it. */
static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    const Map *changes = &facts->attempts.changes;
    (void)pool;
    for (size_t i = 0; i < changes->capacity; i++) {
        ChangeAttempts *record = changes->slots[i].value;
        if (!record || !digest_equal(&record->reset_key, key))
            continue;
        record->binding.count = record->binding.total;
        record->any.count = record->any.total;
        record->binding.reset = 0;
        record->any.reset = 0;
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

/* Every run of a snapshot counts, and not only the first, since code that reads the clock can probe
 * the hidden checks differently each time. */
static size_t count_runs(const AttemptCount *count, const Digest *running) {
    size_t runs = count->count + count->repeats;
    if (running && attempt_of(count, running).open > 0)
        runs--;
    return runs;
}

static size_t count_streaks(const ChangeAttempts *record, const CountOptions *options) {
    size_t count = 0;
    EACH (streak, record->streaks) {
        const Digest *running = streak->has_passed ? NULL : options->running;
        count += count_runs(&streak->attempts, running);
        /* A pass starts the count again only if the limit had not been exceeded before it. */
        const bool is_in_time = options->limit == 0 || count <= options->limit;
        if (streak->has_passed && is_in_time)
            count = 0;
    }
    return count;
}

/* The highest count among the claimed promises. A promise's count ends only when it is delivered.
 * If a pass ended it, a builder could get new attempts by submitting the unchanged code, which
 * passes every check that is not pending. */
static size_t count_promises(const Facts *facts, const CountOptions *options) {
    const ChangeAttempts *record = attempts_of(facts, options->change);
    size_t most = 0;
    EACH (promise, *options->delivers) {
        const AttemptCount *count = map_get(&record->promises, *promise);
        const bool is_pending = strings_has(&options->policy->pending, *promise) &&
                                !strings_has(&facts->delivered, *promise) &&
                                !strings_has(&facts->landed, *promise);
        if (count && is_pending)
            most = larger(most, count_runs(count, options->running));
    }
    return most;
}

static size_t count_attempts(const Facts *facts, const CountOptions *options) {
    const size_t of_change = count_streaks(attempts_of(facts, options->change), options);
    const size_t most = larger(of_change, count_promises(facts, options));
    if (!facts->uncompromised)
        return most;
    /* A pass or a reset by a compromised key must not have lowered the count. */
    return larger(most, count_attempts(facts->uncompromised, options));
}

static CountOptions count_options(const Baseline *baseline, const char *change,
                                  const Strings *delivers) {
    const Policy *policy = &baseline->policy;
    return (CountOptions){.policy = policy,
                          .change = change,
                          .delivers = delivers,
                          .limit = policy_max_attempts(policy)};
}

size_t attempts_count(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers) {
    const CountOptions options = count_options(baseline, change, delivers);
    return count_attempts(facts, &options);
}

bool attempts_are_spent(const Baseline *baseline, const Facts *facts, const char *change,
                        const Strings *delivers) {
    const CountOptions options = count_options(baseline, change, delivers);
    return options.limit > 0 && count_attempts(facts, &options) > options.limit;
}

bool attempts_may_run(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers) {
    CountOptions options = count_options(baseline, change, delivers);
    options.running = &facts->snapshot;
    return options.limit == 0 || count_attempts(facts, &options) <= options.limit;
}

AttemptTotals attempts_totals(const Facts *facts, const char *change, bool counts_pending) {
    const ChangeAttempts *record = attempts_of(facts, change);
    if (counts_pending)
        return (AttemptTotals){.own = record->any.count,
                               .in_all = facts->attempts.failed_any.count};
    return (AttemptTotals){.own = record->binding.count,
                           .in_all = facts->attempts.failed_binding.count};
}

AttemptTotals attempts_stated(const Baseline *baseline, const Facts *facts,
                              const Request *request) {
    const bool claims = request->delivers.count > 0;
    if (request->edition == EDITION_1 || !claims)
        return attempts_totals(facts, request->change, claims);
    /* A builder reads these totals. So they leave out failures of a pending promise in runs that
     * did not claim it, such as a principal's own. */
    const CountOptions options = count_options(baseline, request->change, &request->delivers);
    const size_t binding = attempts_of(facts, request->change)->binding.count;
    return (AttemptTotals){.own = larger(binding, count_promises(facts, &options)),
                           .in_all = facts->attempts.failed_claimed.count};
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
        const bool never_ended = attempt->open > 0 && !attempt->has_failed;
        if (never_ended && attempt->since > record->any.reset)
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
    /* In the first edition there is no default limit, and no pass starts the count again. */
    uint64_t limit = gate->max_attempts;
    size_t attempts = totals.own;
    if (request->edition >= EDITION_2) {
        CountOptions options =
            count_options(context->baseline, request->change, &request->delivers);
        limit = policy_gate_attempts(options.policy, gate);
        options.limit = limit;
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
