/* The test runners that `tests:` can name. Each is described by a RunnerRow, in a file of its own.
 *
 * To add a runner, say rspec:
 * 1. Write examiner/runners/rspec.c, which defines `const RunnerRow RSPEC_ROW`. The Makefile finds
 *    the file. ctest.c is a complete example, and plan.h has the helpers.
 * 2. Add the line X(RSPEC, "rspec", BRIDGE_NONE, 100) to base/runner_list.h.
 *
 * A run makes two calls in one cell. The first runs the suite, and gives the check its output and
 * its status. The second runs only the tripwires: tests with fresh names that must be reported as
 * failed. In a call of their own, they can neither stop the suite nor hide its status.
 *
 * A row's functions all run outside the cell. job.c calls `place` and then `call` to plan the run.
 * After the run, judge.c calls `read` on the report of each call. */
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
    bool may_skip; /* the test's own source provides for skipping it */
} ListedTest;

typedef VEC(ListedTest) ListedTests;

/* What a row plans from. */
typedef struct {
    const Tree *tree;   /* the snapshot, without what setup made. Read it with runner_load */
    const char *folder; /* of the tree, in which the check runs: "" or "sub/" */
    Strings paths;      /* of the tree's files in that folder and below it, sorted */
    Strings args;       /* the check's */
    Strings imports;  /* the check's, if the run crosses the bridge; `tree` is then the test side */
    Strings crossing; /* if not empty, only these tests of the suite need to cross the bridge */
    bool finds_crossing; /* every test is tried across the bridge, and one that is too slow fails */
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
    /* A check's `cases:` may want only some of the listed tests. The others are moved here before
     * `call`. Their results are ignored, but it is better not to run them. */
    ListedTests dropped;
} RunnerPlan;

/* How one call ended. The builder's code may have written any of this. */
typedef struct {
    const Buf *report;
    const Buf *output; /* empty for the tripwire's call */
    int status;
} RunnerEnd;

typedef struct {
    TestReport cases;     /* a file or package that does not load or build is a failed case */
    bool did_not_build;   /* some file or package did not load or build */
    bool has_other_fault; /* the status has a cause beside the failed cases: a crash, a limit */
} RunnerReport;

/* The package manager with which `warrant init` sets up a suite's dependencies. */
typedef enum {
    ECOSYSTEM_NONE, /* init only gives cells the runner's toolchain */
    ECOSYSTEM_PYTHON,
    ECOSYSTEM_NODE,
    ECOSYSTEM_GO,
    ECOSYSTEM_CARGO,
    ECOSYSTEM_MAVEN,
} RunnerEcosystem;

/* How the `test` script of a package.json starts a runner. Any member may be NULL. The lists are
 * words separated by spaces. */
typedef struct {
    const char *programs; /* a command starts the runner if it names one of these files */
    const char *flag;     /* or if it has this word */
    /* The options that init copies to the check: those that change which tests there are, or how
     * they load. */
    const char *options;
    const char *options_with_value;
    const char *node_option; /* an option of Node itself, which init copies to NODE_OPTIONS */
} NpmScriptSyntax;

typedef struct {
    const char *program; /* must be on the cell's PATH */
    const char *command; /* what a person would type, shown in the brief: "go test ./..." */
    const char *sources; /* a pattern (FNM_EXTMATCH) for files in the language of the tests */
    /* Whether the tree has a suite of this runner's. A file that cannot be read shows nothing. */
    bool (*detect)(const RunnerOptions *options);
    /* Only for a check that brings files: adds them to `plan->suite`, and lists their tests. It
     * must not fail for anything in the tree but an error in reading it. */
    bool (*place)(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error);
    /* Writes the rest of the plan. If the check brings files, the suite is only those. */
    bool (*call)(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error);
    /* Fails as a CasesReader does. The names need not be sorted or distinct yet. */
    bool (*read)(Pool *pool, const RunnerEnd *end, RunnerReport *report, Error *error);
    /* The members from here on may be left out. */

    /* Whether a tripwire must have fired, given the suite's cases. By default all must. */
    bool (*is_due)(const RunnerPlan *plan, size_t tripwire, const TestReport *suite);
    RunnerEcosystem ecosystem;
    /* With ECOSYSTEM_NONE, the program whose toolchain init looks for. By default `program`. */
    const char *toolchain_program;
    const char *pip_package; /* with ECOSYSTEM_PYTHON, a package that init always installs */
    const NpmScriptSyntax *npm_script;
} RunnerRow;

#define AS_DECLARATION(id, name, bridge, rank) extern const RunnerRow id##_ROW;
RUNNER_LIST(AS_DECLARATION)
#undef AS_DECLARATION

/* NULL for RUNNER_NONE. */
const RunnerRow *runner_row(TestRunner runner);
/* The lowest-ranked runner that detects a suite in `folder` ("" or "sub/"), or RUNNER_NONE. */
TestRunner runner_detect(const Tree *tree, const char *folder);
bool runner_detects(TestRunner runner, const Tree *tree, const char *folder);
