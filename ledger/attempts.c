#include "ledger/attempts.h"

typedef struct {
    bool has_failed;
    size_t open;    /* announcements that no outcome has followed */
    uint64_t since; /* the entry from which it counts */
} Attempt;

static bool counts(const Attempt *attempt) {
    return attempt->has_failed || attempt->open > 0;
}

static Attempt *begin_counting(Pool *pool, Attempts *attempts, uint64_t seq,
                               const Digest *snapshot) {
    Attempt *attempt = index_get(&attempts->snapshots, snapshot->text);
    if (!attempt) {
        attempt = POOL_NEW(pool, Attempt);
        index_put(pool, &attempts->snapshots, pool_printf(pool, "%s", snapshot->text), attempt);
    }
    if (!counts(attempt)) {
        attempt->since = seq;
        attempts->count++;
        attempts->total++;
    }
    return attempt;
}

void attempts_announce(Pool *pool, Attempts *attempts, uint64_t seq, const Digest *snapshot) {
    begin_counting(pool, attempts, seq, snapshot)->open++;
}

void attempts_settle(Pool *pool, Attempts *attempts, uint64_t seq, const Digest *snapshot,
                     HiddenOutcome outcome, uint64_t reset) {
    if (outcome == HIDDEN_FAILED) {
        begin_counting(pool, attempts, seq, snapshot)->has_failed = true;
        return;
    }
    Attempt *attempt = index_get(&attempts->snapshots, snapshot->text);
    if (!attempt || !counts(attempt) || attempt->has_failed)
        return;
    /* A run in which no check could start says nothing of an earlier one that was broken off. */
    attempt->open = outcome == HIDDEN_BLOCKED ? attempt->open - 1 : 0;
    attempts->total -= !counts(attempt);
    attempts->count -= !counts(attempt) && attempt->since > reset;
}
