/* The facts of the rule that limits failed attempts at hidden checks. attempts.c states the
 * rule. */
#pragma once

#include "gatekeeper/attempt_count.h"
#include "gatekeeper/reason.h"
#include "policy/baseline.h"

typedef struct Facts Facts;
typedef struct Request Request;

typedef struct {
    Map changes; /* by change; the type of the values is private to attempts.c */
    /* Sets of snapshots, of all changes together, by which hidden checks they have failed. */
    Map failed_binding; /* a check of a promise that is not pending */
    Map failed_claimed; /* such a check, or any hidden check in a run that claimed a promise */
    Map failed_any;     /* any hidden check */
} AttemptFacts;

/* In these functions, `delivers` lists the pending promises that a request claims to keep. */

/* The number that is compared with the limit: the failed attempts since the change last passed, or
 * those at one of the claimed promises if they are more. */
size_t attempts_count(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers);
/* Whether that number is more than the strictest gate allows. */
bool attempts_are_spent(const Baseline *baseline, const Facts *facts, const char *change,
                        const Strings *delivers);
/* Whether hidden checks may still run. This is the opposite of attempts_are_spent, except that one
 * open run of the facts' snapshot does not count: the first shard of a run must not shut out the
 * second. */
bool attempts_may_run(const Baseline *baseline, const Facts *facts, const char *change,
                      const Strings *delivers);

/* The failed snapshots, whether or not a pass has followed them. */
typedef struct {
    size_t own;    /* of one change, since its last reset */
    size_t in_all; /* of all changes, ever */
} AttemptTotals;

/* With `counts_pending`, failing only the checks of pending promises counts too. */
AttemptTotals attempts_totals(const Facts *facts, const char *change, bool counts_pending);
/* The totals that a decision on this request records. */
AttemptTotals attempts_stated(const Baseline *baseline, const Facts *facts, const Request *request);
/* Adds a rebuttal with those totals, unless both are zero. */
void attempts_rebut(Pool *pool, const Baseline *baseline, const Facts *facts,
                    const Request *request, Reasons *rebuttals);

/* How many snapshots have failed this check since the last reset. A run that never ended counts as
 * a failure too, unless it is of the facts' own snapshot. */
size_t attempts_failures_of(const Facts *facts, const char *change, const Check *check);
/* The runs on the facts' snapshot that were announced, and that no results have followed. */
size_t attempts_unanswered(const Facts *facts, const char *change);
