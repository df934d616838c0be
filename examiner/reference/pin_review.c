#include "examiner/reference/pin_review.h"

#include "base/diff.h"
#include "examiner/bridge/test_side.h"
#include "examiner/reference/accepted_change.h"
#include "examiner/reference/check_plan.h"
#include "examiner/source/tag.h"

const char *const FILE_CHANGE_NAMES[] = {"added", "changed", "deleted", NULL};

enum { CONTEXT_LINES = 3 };
#define LARGEST_SHOWN MIB

static bool load_for_diff(Pool *pool, const Tree *tree, const TreeFile *file, Buf *text,
                          Error *error) {
    *text = buf_new(pool);
    if (!file)
        return true;
    if (file->kind != FILE_LINK)
        return tree_load(pool, tree, file, text, error);
    buf_printf(text, "a link to %s\n", file->target);
    return true;
}

static bool is_too_large(const TreeFile *file) {
    return file && file->size > LARGEST_SHOWN;
}

static bool make_diff(Pool *pool, const Tree *before, const Tree *after, const PinnedChange *change,
                      const char **diff, Error *error) {
    SCOPED_POOL(local);
    Buf old_text;
    Buf new_text;
    *diff = "too large to show\n";
    if (is_too_large(change->before) || is_too_large(change->after))
        return true;
    if (!load_for_diff(local, before, change->before, &old_text, error))
        return false;
    if (!load_for_diff(local, after, change->after, &new_text, error))
        return false;
    *diff = diff_unified(pool, &old_text, &new_text, CONTEXT_LINES).data;
    return true;
}

static bool add_file(Pool *pool, const Tree *before, const Tree *after, const PinnedChange *change,
                     ReviewedFiles *files, Error *error) {
    ReviewedFile file = {.path = pool_printf(pool, "%s", change->path),
                         .kind = change->kind,
                         .change = FILE_CHANGED,
                         .diff = ""};
    if (!change->before)
        file.change = FILE_ADDED;
    if (!change->after)
        file.change = FILE_DELETED;
    if (!make_diff(pool, before, after, change, &file.diff, error))
        return false;
    VEC_PUSH(pool, files, file);
    return true;
}

static bool add_merged(Pool *pool, const PinSources *sources, const PinnedPatterns *patterns,
                       PinReview *review, Error *error) {
    SCOPED_POOL(local);
    const Tree *reference = sources->reference->tree;
    const Tree *base = sources->base->tree;
    PinnedChanges changes = {0};
    if (!pinned_changes(local, patterns, reference, base, &changes, error))
        return false;
    EACH (change, changes)
        if (!add_file(pool, reference, base, change, &review->merged, error))
            return false;
    return true;
}

static ReviewedFile unpinned_file(const char *path, FileChange change) {
    return (ReviewedFile){.path = path, .kind = PINNED_NOT, .change = change, .diff = ""};
}

static bool add_others(Pool *pool, const Tree *base, const Tree *snapshot, PinReview *review,
                       Error *error) {
    SCOPED_POOL(local);
    Map pinned = {0};
    EACH (file, review->files)
        (void)map_add(local, &pinned, file->path);

    EACH (file, snapshot->files) {
        const TreeFile *before = tree_find(base, file->path);
        bool is_same = false;
        if (!tree_same_file(base, before, snapshot, file, &is_same, error))
            return false;
        if (!is_same && !map_get(&pinned, file->path))
            VEC_PUSH(pool, &review->others,
                     unpinned_file(file->path, before ? FILE_CHANGED : FILE_ADDED));
    }

    EACH (file, base->files)
        if (!tree_find(snapshot, file->path) && !map_get(&pinned, file->path))
            VEC_PUSH(pool, &review->others, unpinned_file(file->path, FILE_DELETED));
    return true;
}

bool review_files(Pool *pool, PinSources *sources, PinReview *review, Error *error) {
    SCOPED_POOL(local);
    const PinnedPatterns *patterns = pinned_compile(local, &sources->project->baseline);
    const Tree *snapshot = sources->snapshot->tree;
    PinnedChanges changes = {0};
    *review = (PinReview){.base = sources->base->digest};
    if (!sources_open(sources, sources->base, error))
        return false;
    if (!sources_open(sources, sources->reference, error))
        return false;

    const Tree *base = sources->base->tree;
    if (!pinned_changes(local, patterns, base, snapshot, &changes, error))
        return false;

    EACH (change, changes)
        if (!add_file(pool, base, snapshot, change, &review->files, error))
            return false;
    if (base != snapshot) {
        if (!add_others(pool, base, snapshot, review, error))
            return false;
    }

    if (!add_merged(pool, sources, patterns, review, error))
        return false;
    if (!dependency_changes(pool, sources->reference->tree, snapshot, &review->dependencies, error))
        return false;
    return accepted_describe(pool, base, snapshot, &changes, &review->difference, error);
}

static bool uses_bridge(const Project *project) {
    EACH (check, project->baseline.checks)
        if (check->imports.count > 0)
            return true;
    return false;
}

static bool has_path(const ReviewedFiles *files, const char *path) {
    EACH (file, *files)
        if (same(file->path, path))
            return true;
    return false;
}

/* Adds the changed files, such as tsconfig.json, that say how the tests are compiled. They are not
 * pinned, but the check's cell gets them from the pinned snapshot. */
static bool add_transforms(Pool *pool, const Tree *reference, const Tree *snapshot,
                           PinReview *review, Error *error) {
    EACH (file, snapshot->files) {
        if (!test_side_is_transform(file->path) || has_path(&review->files, file->path) ||
            has_path(&review->merged, file->path))
            continue;
        const PinnedChange change = {.path = file->path,
                                     .kind = PINNED_MIXED,
                                     .before = tree_find(reference, file->path),
                                     .after = file};
        bool is_same = false;
        if (!tree_same_file(reference, change.before, snapshot, file, &is_same, error))
            return false;
        if (is_same)
            continue;
        if (!add_file(pool, reference, snapshot, &change, &review->files, error))
            return false;
    }
    return true;
}

static void mark_runnable(ReviewedFiles *files) {
    EACH (file, *files)
        file->joins_bridge = file->change != FILE_DELETED && test_side_can_run(file->path);
}

bool review_test_side(Pool *pool, const PinSources *sources, PinReview *review, Error *error) {
    if (!uses_bridge(sources->project))
        return true;
    mark_runnable(&review->files);
    mark_runnable(&review->merged);
    return add_transforms(pool, sources->reference->tree, sources->snapshot->tree, review, error);
}

static ReviewedTests compare_rosters(Pool *pool, const TestRoster *before,
                                     const TestRoster *after) {
    ReviewedTests tests = {.is_known = before->runs > 0 && after->runs > 0,
                           .passing = test_roster_count(after, TEST_PASSED)};
    if (!tests.is_known)
        return tests;

    EACH (test, before->tests)
        if (test_roster_state(after, test->name) == TEST_ABSENT)
            VEC_PUSH(pool, &tests.removed, test->name);
    EACH (test, after->tests) {
        const TestState earlier = test_roster_state(before, test->name);
        if (test->state == TEST_FAILED)
            VEC_PUSH(pool, &tests.failing, test->name);
        else if (test->state == TEST_SKIPPED && (earlier == TEST_PASSED || earlier == TEST_ABSENT))
            VEC_PUSH(pool, &tests.skipped, test->name);
        else if (earlier == TEST_ABSENT)
            VEC_PUSH(pool, &tests.added, test->name);
    }
    return tests;
}

static bool has_lost_any(const Strings *tests, const TestRoster *after) {
    EACH (name, *tests)
        if (test_roster_state(after, *name) != TEST_PASSED)
            return true;
    return false;
}

/* Finds the tests that pass on the snapshot, but no longer across the bridge. A pin lets them run
 * shared from then on, though the code may be forging their results. */
static bool add_uncrossed(Pool *pool, BaseRuns *native, const TestRoster *after,
                          ReviewedTests *tests, Error *error) {
    const PinSources *sources = native->sources;
    CrossingPlan pinned;
    CrossingPlan own;
    if (!crossing_is_planned(tests->check, native->options))
        return true;
    if (!crossing_plan(native, tests->check, sources->for_bridge, &pinned, error))
        return false;
    if (!crossing_plan(native, tests->check, sources->snapshot, &own, error))
        return false;
    if (native->only_recalls && own.found->runs == 0)
        return true;

    /* If a test that crossed is gone, a new test may be the same one under another name. The run
     * across the bridge cannot tell which names are new, since it does not report every test, such
     * as a doctest. The pinned snapshot's ordinary run does. */
    const bool has_lost_test = has_lost_any(&pinned.tests, after);
    TestRoster *pinned_native = NULL;
    if (has_lost_test) {
        if (!base_runs_get(native, tests->check, sources->for_bridge, &pinned_native, error))
            return false;
    }

    EACH (test, after->tests) {
        if (test->state != TEST_PASSED || test_roster_state(own.found, test->name) == TEST_PASSED)
            continue;
        const TestState across = test_roster_state(pinned.found, test->name);
        const bool crossed_before = across == TEST_PASSED || across == TEST_FLAKY;
        const bool may_be_renamed = has_lost_test && across == TEST_ABSENT &&
                                    test_roster_state(pinned_native, test->name) == TEST_ABSENT;
        if (crossed_before || may_be_renamed)
            VEC_PUSH(pool, &tests->uncrossed, test->name);
    }
    return true;
}

bool review_tests(Pool *pool, const RunOptions *options, PinSources *sources, bool may_run,
                  PinReview *review, Error *error) {
    BaseRuns runs = {
        .pool = pool, .options = options, .sources = sources, .only_recalls = !may_run};
    if (may_run)
        runs.tag = tag_find(pool, options->project, options->workspace, options->is_bare);

    EACH (check, options->project->baseline.checks) {
        TestRoster *before = NULL;
        TestRoster *after = NULL;
        if (!check_has_roster(check))
            continue;
        if (!base_runs_get(&runs, check, sources->base, &before, error))
            return false;
        if (!base_runs_get(&runs, check, sources->snapshot, &after, error))
            return false;
        ReviewedTests tests = compare_rosters(pool, before, after);
        tests.check = check;
        if (!add_uncrossed(pool, &runs, after, &tests, error))
            return false;
        const bool has_tests = before->tests.count + after->tests.count > 0;
        /* A check that could not be run is listed too, unless no run was attempted. */
        const bool is_listed = tests.is_known ? has_tests : may_run;
        if (is_listed)
            VEC_PUSH(pool, &review->tests, tests);
    }
    return true;
}
