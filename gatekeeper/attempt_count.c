#include "gatekeeper/attempt_count.h"

static bool counts_as_failed(const Attempt *attempt) {
    return attempt->has_failed || attempt->open > 0;
}

static Attempt *begin_counting(Pool *pool, AttemptCount *count, uint64_t seq,
                               const Digest *snapshot) {
    Attempt *attempt = map_slot(pool, &count->snapshots, snapshot->text, sizeof(Attempt));
    if (!counts_as_failed(attempt)) {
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

    /* A snapshot has been run as often as its most often announced shard. */
    if (*earlier > attempt->repeats) {
        attempt->repeats++;
        count->repeats++;
    }
    *earlier += 1;
    attempt->open++;
}

void attempt_settle(Pool *pool, AttemptCount *count, uint64_t seq, const Digest *snapshot,
                    HiddenOutcome outcome) {
    if (outcome == HIDDEN_FAILED) {
        begin_counting(pool, count, seq, snapshot)->has_failed = true;
        return;
    }

    /* No later outcome takes a failure back. */
    Attempt *attempt = map_get(&count->snapshots, snapshot->text);
    if (!attempt || !counts_as_failed(attempt) || attempt->has_failed)
        return;

    /* A pass answers every open announcement. A blocked run answers only its own, since it says
     * nothing of an earlier run that was broken off. */
    if (outcome == HIDDEN_BLOCKED)
        attempt->open--;
    else
        attempt->open = 0;
    if (counts_as_failed(attempt))
        return;

    /* The snapshot is cleared, so take back all that it has added. */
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
