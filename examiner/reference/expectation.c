#include "examiner/reference/expectation.h"

#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "examiner/test_report/case_names.h"

#include <string.h>

static const char ADVICE[] =
    "Mend the code; or, if these tests must change, ask a principal to run `warrant pin`";

static const char LOST[] = "these tests pass on the base, and were not reported as passed:";
static const char LOST_ACROSS_BRIDGE[] = "these tests pass across the bridge with the pinned code, "
                                         "but here only in the code's own process:";
static const char OUTDATED[] = "these files have changed, and may be code under test, but across "
                               "the bridge the tests have only their pinned copies:";

static void print_names(Buf *output, const char *sentence, const Strings *names) {
    SCOPED_POOL(local);
    job_io_add_note(output, sentence);
    for (size_t i = 0; i < names->count && i < SAMPLE_MOST_NAMES; i++)
        buf_printf(output, "  %s\n", text_clean(local, names->items[i]));
    if (names->count > SAMPLE_MOST_NAMES)
        buf_printf(output, "  and %zu more\n", names->count - SAMPLE_MOST_NAMES);
}

bool expectation_is_flaky(const Expectation *expectation, const char *name) {
    const TestRoster *const rosters[] = {expectation->roster, expectation->floor,
                                         expectation->proven};
    for (size_t i = 0; i < LENGTH(rosters); i++)
        if (test_roster_state(rosters[i], name) == TEST_FLAKY)
            return true;
    return false;
}

static bool may_fail(const Expectation *expectation, const char *name) {
    return expectation->is_own_base || expectation_is_flaky(expectation, name) ||
           test_roster_state(expectation->proven, name) == TEST_FAILED;
}

static bool has_passed(const TestReport *cases, const char *name) {
    const NamedCase *reported = named_find(cases, name);
    return reported && reported->outcome == CASE_PASSED;
}

/* The tests that pass in `roster`, and are not reported as passed in `cases`. Flaky and outdated
 * tests are left out. */
static Strings find_lost(Pool *pool, const Expectation *expectation, const TestRoster *roster,
                         const TestReport *cases) {
    Strings lost = {0};
    if (!roster)
        return lost;
    EACH (test, roster->tests) {
        const bool binds =
            test->state == TEST_PASSED && !expectation_is_flaky(expectation, test->name);
        const bool is_outdated = expectation->current &&
                                 test_roster_state(expectation->current, test->name) != TEST_PASSED;
        if (binds && !is_outdated && !has_passed(cases, test->name))
            VEC_PUSH(pool, &lost, test->name);
    }
    return lost;
}

/* The base's passing tests that the snapshot lacks, unless it has as many new ones, as after a
 * renaming. Otherwise deleting a test while the code is right would free the next change from that
 * test. */
static Strings find_removed(Pool *pool, const Expectation *expectation, const TestReport *cases) {
    const Strings lost = find_lost(pool, expectation, expectation->floor, cases);
    size_t added = 0;
    EACH (reported, cases->named)
        if (reported->outcome == CASE_PASSED &&
            test_roster_state(expectation->floor, reported->name) == TEST_ABSENT)
            added++;
    return lost.count > added ? lost : (Strings){0};
}

/* The tests that fail now, and passed before the pin. */
static Strings find_broken(Pool *pool, const Expectation *expectation, const TestReport *cases) {
    Strings broken = {0};
    EACH (reported, cases->named) {
        const bool passed_before =
            test_roster_state(expectation->before_pin, reported->name) == TEST_PASSED;
        if (reported->outcome == CASE_FAILED && passed_before &&
            !expectation_is_flaky(expectation, reported->name))
            VEC_PUSH(pool, &broken, reported->name);
    }
    return broken;
}

/* The tests that are skipped without leave from `expectation->skips`. */
static Strings find_skipped(Pool *pool, const Expectation *expectation, const TestReport *cases) {
    Strings skipped = {0};
    if (!expectation->skips)
        return skipped;
    EACH (reported, cases->named)
        if (reported->outcome == CASE_SKIPPED &&
            test_roster_state(expectation->skips, reported->name) != TEST_SKIPPED)
            VEC_PUSH(pool, &skipped, reported->name);
    return skipped;
}

typedef struct {
    Strings excused;
    Strings unexcused;
} FailedTests;

static FailedTests classify_failures(Pool *pool, const Expectation *expectation,
                                     const TestReport *cases) {
    FailedTests failed = {0};
    EACH (reported, cases->named) {
        if (reported->outcome != CASE_FAILED)
            continue;
        Strings *list = may_fail(expectation, reported->name) ? &failed.excused : &failed.unexcused;
        VEC_PUSH(pool, list, pool_printf(pool, "%s", reported->name));
    }
    return failed;
}

static const char *describe_view(Pool *pool, const Expectation *expectation) {
    const NameSample files = name_sample(pool, expectation->put_back);
    return pool_printf(
        pool, "this was the pinned view, with these as they were last pinned or granted: %s%s",
        text_clean(pool, strings_join(pool, &files.first, ", ")),
        files.count > files.first.count ? ", ..." : "");
}

/* Leaves out a subtest, such as Go's TestParse/empty, if its parent is listed. The subtests of one
 * test would crowd out the names of the others. */
static Strings without_subtests(Pool *pool, const Strings *tests) {
    Map all = {0};
    Strings kept = {0};
    EACH (name, *tests)
        (void)map_add(pool, &all, *name);
    EACH (name, *tests)
        if (!strchr(*name, '/') || !map_get(&all, path_parent(pool, *name)))
            VEC_PUSH(pool, &kept, *name);
    return kept;
}

static NameSample sample_of_tests(Pool *pool, const Strings *tests) {
    SCOPED_POOL(local);
    const Strings named = without_subtests(local, tests);
    return name_sample(pool, &named);
}

/* Fails a run because of what is pinned, and says so in the evidence and in the output. */
static void fail_for_pins(Pool *pool, const Expectation *expectation, const char *sentence,
                          const Strings *tests, PinnedRun *pinned, JobEnd *end) {
    SCOPED_POOL(local);
    const Strings named = without_subtests(local, tests);
    if (end->outcome.result == RESULT_PASS)
        end->outcome.result = RESULT_FAIL;
    pinned->has_failed_pinned = true;
    pinned->tests = name_sample(pool, &named);
    pinned->files = (NameSample){0};
    if (expectation->put_back) {
        pinned->files = name_sample(pool, expectation->put_back);
        job_io_add_note(&end->output, describe_view(local, expectation));
    }

    if (named.count > 0)
        print_names(&end->output, sentence, &named);
    job_io_add_note(&end->output, ADVICE);
}

void expectation_refuse_outdated(Pool *pool, const Strings *files, bool is_hidden,
                                 RosterResult *against_base, JobEnd *end) {
    Outcome *outcome = &end->outcome;
    /* An error that gives no verdict stays an error. */
    if (outcome->result == RESULT_ERROR && !result_stands(outcome->result, outcome->cause))
        return;

    /* The verdict is the same however the tests did, so it reveals nothing of hidden tests. */
    outcome->result = RESULT_FAIL;
    outcome->cause = CAUSE_NONE;
    against_base->has_passed_whole = false;
    against_base->suspects = (Strings){0};
    if (against_base->pinned) {
        PinnedRun *pinned = POOL_NEW(pool, PinnedRun);
        *pinned = *against_base->pinned;
        pinned->has_failed_pinned = true;
        pinned->tests = (NameSample){0};
        pinned->files = is_hidden ? (NameSample){0} : name_sample(pool, files);
        against_base->pinned = pinned;
    }
    print_names(&end->output, OUTDATED, files);
    job_io_add_note(&end->output, "A principal can accept the change with `warrant pin`");
}

static bool is_excused(const Expectation *expectation, const TestReport *cases,
                       const FailedTests *failed) {
    if (expectation->needs_only_roster)
        return true;
    return cases->are_sole_fault && cases->passed > 0 && failed->unexcused.count == 0;
}

RosterResult expectation_judge(Pool *pool, const Expectation *expectation, bool is_hidden,
                               const TestReport *cases, JobEnd *end) {
    PinnedRun *pinned = POOL_NEW(pool, PinnedRun);
    Result *result = &end->outcome.result;
    RosterResult against_base = {.pinned = pinned, .has_passed_whole = *result == RESULT_PASS};
    const FailedTests failed = classify_failures(pool, expectation, cases);
    *pinned = *pinned_run_copy(pool, &expectation->pinned);

    /* Excuse first. The rosters below can still fail the run. */
    if (*result == RESULT_FAIL && is_excused(expectation, cases, &failed))
        *result = RESULT_PASS;

    const Strings lost = find_lost(pool, expectation, expectation->roster, cases);
    const Strings removed = find_removed(pool, expectation, cases);
    const Strings broken = find_broken(pool, expectation, cases);
    const Strings skipped = find_skipped(pool, expectation, cases);
    if (*result != RESULT_PASS) {
        pinned->tests = sample_of_tests(pool, &failed.unexcused);
        if (cases->are_sole_fault)
            against_base.suspects = failed.unexcused;
        if (expectation->put_back && result_stands(*result, end->outcome.cause))
            fail_for_pins(pool, expectation, "these pinned tests fail:", &failed.unexcused, pinned,
                          end);
    } else if (broken.count > 0) {
        *result = RESULT_FAIL;
        pinned->tests = sample_of_tests(pool, &broken);
        print_names(&end->output,
                    "these tests passed before the pin, which accepts no failure:", &broken);
    } else if (lost.count > 0) {
        against_base.suspects = lost;
        fail_for_pins(pool, expectation, expectation->crossing ? LOST_ACROSS_BRIDGE : LOST, &lost,
                      pinned, end);
    } else if (removed.count > 0) {
        against_base.suspects = removed;
        fail_for_pins(pool, expectation,
                      "these tests pass on the base, and not here, with fewer in their place:",
                      &removed, pinned, end);
    } else if (skipped.count > 0) {
        fail_for_pins(
            pool, expectation,
            "the run on the base has ended in an error, so these tests may not be skipped:",
            &skipped, pinned, end);
    } else if (!against_base.has_passed_whole && !expectation->needs_only_roster) {
        pinned->tests = name_sample(pool, &failed.excused);
        print_names(&end->output, "these tests fail or are flaky on the base too, and bind nobody:",
                    &failed.excused);
    }

    /* Builders read the evidence, so it must name nothing of a hidden check. */
    if (is_hidden) {
        pinned->tests = (NameSample){0};
        pinned->files = (NameSample){0};
    }
    return against_base;
}
