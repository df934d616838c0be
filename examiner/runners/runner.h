/* The test runners that `tests:` can name. Each is one row of a table, in a file of its own.
 *
 * A run makes two calls in one cell. The first runs the suite, and gives the check its output and
 * its status. The second runs only the tripwires: tests with fresh names that must be reported as
 * failed. Apart, they can neither stop the suite nor hide its status.
 *
 * Outside the cell a row plans both calls, and later reads what each has reported. */
#pragma once

#include "base/common_types.h"
#include "base/file_tree.h"
#include "examiner/test_report/test_report.h"

/* Every path here is relative to the folder in which the check runs. */
typedef struct {
    const char *path;
    Buf text; /* of a link, its target */
    FileKind kind;
} RunnerFile;

typedef VEC(RunnerFile) RunnerFiles;

/* A test that a check brings, as its source shows it. */
typedef struct {
    const char *name; /* as its author would call it, and `cases:` does: "test_z", "TestZone" */
    /* A pattern of fnmatch for the name of its case. Cases whose names go on from there with "[",
     * "(" or "/" are its parts. */
    const char *reported;
    bool may_skip; /* its own source says so */
} ListedTest;

typedef VEC(ListedTest) ListedTests;

/* What a row plans from. */
typedef struct {
    const Tree *tree;   /* the snapshot, without what setup made. Read it with runner_load */
    const char *folder; /* of the tree, in which the check runs: "" or "sub/" */
    Strings paths;      /* of the tree's files in that folder and below it, sorted */
    Strings args;       /* the check's */
    Strings imports;  /* likewise, if the run crosses the bridge. The tree is then the test side */
    Strings crossing; /* the only tests of the suite that need to run there; or none */
    bool finds_crossing; /* all of the suite is tried there, and a test that is too slow fails */
    RunnerFiles given;   /* the files that the check brings, by their paths in its folder */
    Digest secret;       /* from which fresh names are drawn */
    size_t names_drawn;
} RunnerOptions;

typedef struct {
    Strings removed;   /* from the workspace, before the call */
    RunnerFiles files; /* then put there, in the place of whatever has the same path */
    /* For bash, without -e. It starts in the check's `cwd` with the check's `args` as "$@", and
     * writes $WARRANT_REPORT. $tools holds the plan's tools, and $scratch is an empty folder that
     * both calls share. The tripwire's call also has $suite_report. It must go on after a failure,
     * or a file that does not load. */
    const char *script;
} RunnerCall;

typedef struct {
    RunnerFiles tools; /* the row's own reporters and settings, which stay out of the workspace */
    RunnerCall suite;
    RunnerCall tripwire;
    Strings tripwires;  /* a word that is in the name of each, and in no file's name */
    ListedTests listed; /* the tests of the given files; `place` fills it */
    /* The check may want only some of the listed tests. The others are then taken off the list
     * before `call`, and their results are ignored, but it is better not to run them. */
    bool is_narrowed;
    ListedTests dropped;
} RunnerPlan;

/* How one call ended. All of it may be the builder's. */
typedef struct {
    const Buf *report;
    const Buf *output; /* empty for the tripwire's call */
    int status;
} RunnerEnd;

typedef struct {
    TestReport cases;     /* a file or package that does not load or build is a failed case */
    bool did_not_build;   /* there is such a case */
    bool has_other_fault; /* the status has a cause beside the failed cases: a crash, a limit */
} RunnerReport;

typedef struct {
    const char *program; /* that must be on the cell's PATH */
    const char *command; /* about the same for a person to type, for the brief: "go test ./..." */
    /* Whether the tree has a suite of this runner's. A file that cannot be read shows nothing. */
    bool (*detect)(const RunnerOptions *options);
    /* Only for a check that brings files: adds them to `plan->suite`, and lists their tests. It
     * must not fail for anything in the tree but an error in reading it. */
    bool (*place)(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error);
    /* Writes the rest of the plan. If the check brings files, the suite is only those. */
    bool (*call)(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error);
    /* Fails as a CasesReader does. The names need not be sorted or distinct yet. */
    bool (*read)(Pool *pool, const RunnerEnd *end, RunnerReport *report, Error *error);
    /* Whether a tripwire must have fired, given the suite's cases. NULL if all must. */
    bool (*is_due)(const RunnerPlan *plan, size_t tripwire, const TestReport *suite);
} RunnerRow;

/* NULL for RUNNER_NONE. */
const RunnerRow *runner_row(TestRunner runner);
/* The first runner that detects a suite in `folder` ("" or "sub/"), or RUNNER_NONE. */
TestRunner runner_detect(const Tree *tree, const char *folder);
bool runner_detects(TestRunner runner, const Tree *tree, const char *folder);
