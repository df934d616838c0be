/* Each verdict tells a little about the hidden checks, so a change may fail them only so often. */
#pragma once

#include "gatekeeper/attempt_count.h"
#include "gatekeeper/reason.h"
#include "policy/baseline.h"

typedef struct Facts Facts;
typedef struct Request Request;

typedef struct {
    Map changes;
    /* The snapshots that have failed for any change: checks that bind; those or the checks of a
     * promise that was claimed; any hidden check. */
    Map failed_binding;
    Map failed_claimed;
    Map failed_any;
} AttemptFacts;

/* Wherever there is a list `delivers`, it holds the pending promises that a request claims. */

/* What is held against the limit: the failed snapshots since the change last passed, or those for
 * one of the promises if they are more. */
size_t attempts_count(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers);
/* Whether that is more than some gate allows. */
bool attempts_are_spent(const Baseline *baseline, const Facts *facts, const char *change,
                        const Strings *delivers);
/* The opposite, except that one open run of the facts' snapshot does not count: the
 * first shard of a run must not shut out the second. */
bool attempts_may_run(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers);

/* The failed snapshots since the last reset, whether or not a pass has followed: of one change,
 * and of all. */
typedef struct {
    size_t own;
    size_t in_all;
} AttemptTotals;

AttemptTotals attempts_totals(const Facts *facts, const char *change, bool counts_pending);
/* Those that a decision states. */
AttemptTotals attempts_stated(const Baseline *baseline, const Facts *facts, const Request *request);
/* Adds the rebuttal that tells of them, if there are any. */
void attempts_rebut(Pool *pool, const Baseline *baseline, const Facts *facts,
                    const Request *request, Reasons *rebuttals);

/* The snapshots that have failed this check since the last reset, and the others than the facts'
 * own whose runs have never ended. */
size_t attempts_failures_of(const Facts *facts, const char *change, const Check *check);
/* The runs on the facts' snapshot that were announced, and that no results have followed. */
size_t attempts_unanswered(const Facts *facts, const char *change);
