/* What the base demands of one run of a shared check, and which failures it excuses. check_plan.h
 * makes an Expectation, and expectation_judge applies it once the run has ended. */
#pragma once

#include "examiner/bridge/crossing.h"
#include "examiner/prepare/job_io.h"
#include "examiner/reference/test_roster.h"
#include "ledger/pins.h"

typedef struct {
    PinnedRun pinned;         /* what the evidence says whatever the result */
    const Strings *put_back;  /* the files by which a view differs; NULL for the snapshot itself */
    const Crossing *crossing; /* NULL unless the repository's suite runs across the bridge */

    /* Each of the rosters may be NULL. */

    /* The tests that pass in this roster must pass. */
    const TestRoster *roster;
    /* A test that does not pass in this roster is out of date, and need not pass. */
    const TestRoster *current;
    /* The tests that pass in this roster may go only if as many new ones pass. */
    const TestRoster *floor;
    /* The tests that fail in this roster may fail. It is set only under a known runner. */
    const TestRoster *proven;
    /* The tests that passed before a pin must not be reported as failed, whatever the status. */
    const TestRoster *before_pin;
    /* Only the tests that are skipped in this roster may be skipped. */
    const TestRoster *skips;

    bool is_own_base;       /* the tree is its own base, so any named test may fail */
    bool needs_only_roster; /* the run may fail, as long as the tests of `roster` pass */
} Expectation;

typedef struct {
    const PinnedRun *pinned;
    bool has_passed_whole; /* with nothing excused */
    Strings suspects;      /* the tests that have failed the run, if nothing else has */
} RosterResult;

/* Asks only this expectation's rosters. So a test that a builder has made flaky must still pass in
 * a view that has its earlier form. */
bool expectation_is_flaky(const Expectation *expectation, const char *name);
/* Changes the result of `end` as the expectation demands, and says why in its output. */
RosterResult expectation_judge(Pool *pool, const Expectation *expectation, bool is_hidden,
                               const TestReport *cases, JobEnd *end);
/* Fails a run across the bridge whose tests had outdated copies of `files`. */
void expectation_refuse_outdated(Pool *pool, const Strings *files, bool is_hidden,
                                 RosterResult *against_base, JobEnd *end);
