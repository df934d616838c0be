/* What the base demands of one run of a shared check, and what it excuses. */
#pragma once

#include "examiner/bridge/test_side.h"
#include "examiner/prepare/job_io.h"
#include "examiner/reference/test_roster.h"
#include "ledger/pins.h"

typedef struct {
    PinnedRun pinned;         /* what the evidence says whatever the result */
    const Strings *put_back;  /* the files by which a view differs; NULL for the snapshot itself */
    const Crossing *crossing; /* NULL unless the repository's suite runs across the bridge */

    /* Each of these may be NULL. */
    const TestRoster *roster;  /* its passing tests must pass */
    const TestRoster *current; /* but only those that pass here too */
    const TestRoster *floor; /* they may go only if as many others come, as when they are renamed */
    const TestRoster *proven; /* its failing tests may fail, if the runner is known */
    /* From before a pin. Its passing tests must not be reported as failed, whatever the status. */
    const TestRoster *before_pin;
    const TestRoster *skips; /* only the tests that it skips may be skipped */

    bool is_own_base;       /* so any test that fails, fails on the base */
    bool needs_only_roster; /* the base itself does not pass this view whole */
} Expectation;

typedef struct {
    const PinnedRun *pinned;
    bool has_passed_whole; /* with nothing excused */
    Strings suspects;      /* the tests that have failed the run, if nothing else has */
} RosterResult;

/* By its own rosters alone: a test that was made flaky must still pass in its earlier form. */
bool expectation_is_flaky(const Expectation *expectation, const char *name);
/* Changes the result of `end` as the expectation demands, and says why in its output. */
RosterResult expectation_judge(Pool *pool, const Expectation *expectation, bool is_hidden,
                               const TestReport *cases, JobEnd *end);
/* Fails a run across the bridge whose tests had outdated copies of `files`. */
void expectation_refuse_outdated(Pool *pool, const Strings *files, bool is_hidden,
                                 RosterResult *against_base, JobEnd *end);
