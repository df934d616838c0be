#include "gatekeeper/attempt_count.h"

static bool counts(const Attempt *attempt) {
    return attempt->has_failed || attempt->open > 0;
}

static Attempt *begin_counting(Pool *pool, AttemptCount *count, uint64_t seq,
                               const Digest *snapshot) {
    Attempt *attempt = map_slot(pool, &count->snapshots, snapshot->text, sizeof(Attempt));
    if (!counts(attempt)) {
        attempt->since = seq;
        count->count++;
        count->total++;
    }
    return attempt;
}

void attempt_announce(Pool *pool, AttemptCount *count, uint64_t seq, const Digest *snapshot,
                      uint64_t shard) {
    SCOPED_POOL(local);
    Attempt *attempt = begin_counting(pool, count, seq, snapshot);
    size_t *earlier = &attempt->announcements;
    if (shard > 0)
        earlier = map_slot(pool, &attempt->shards, pool_printf(local, "%zu", (size_t)shard),
                           sizeof *earlier);
    if (*earlier > attempt->repeats) {
        attempt->repeats++;
        count->repeats++;
    }
    ++*earlier;
    attempt->open++;
}

void attempt_settle(Pool *pool, AttemptCount *count, uint64_t seq, const Digest *snapshot,
                    HiddenOutcome outcome) {
    if (outcome == HIDDEN_FAILED) {
        begin_counting(pool, count, seq, snapshot)->has_failed = true;
        return;
    }
    Attempt *attempt = map_get(&count->snapshots, snapshot->text);
    if (!attempt || !counts(attempt) || attempt->has_failed)
        return;
    /* A run in which no check could start says nothing of an earlier one that was broken off. */
    attempt->open = outcome == HIDDEN_BLOCKED ? attempt->open - 1 : 0;
    if (counts(attempt))
        return;
    count->total--;
    if (attempt->since > count->reset)
        count->count--;
    count->repeats -= attempt->repeats;
    *attempt = (Attempt){0};
}

Attempt attempt_of(const AttemptCount *count, const Digest *snapshot) {
    const Attempt *attempt = map_get(&count->snapshots, snapshot->text);
    return attempt ? *attempt : (Attempt){0};
}
