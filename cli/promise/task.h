/* What `warrant promise` works out before it changes anything. A Task is the promise with its
 * tests.
 *
 * promise.c calls task_gather to find the tests, task_write to plan the edits of the control side,
 * task_stage to load a copy that has those edits, and task_choose_bridge. It then tries the tests,
 * shows the outcome with task_print, and writes the edits only once the principal agrees. */
#pragma once

#include "cli/shared/session.h"
#include "examiner/run/run.h"
#include "examiner/runners/runner.h"
#include "policy/edit/file_edits.h"

/* The tests of one visibility, and the check that runs them. */
typedef struct {
    bool is_hidden;
    RunnerFiles files; /* by their paths from where the suite runs; there may be none */
    const char *check;
    Strings imports;      /* none unless they cross the bridge */
    const char *obstacle; /* why they do not, though the suite has imports; or NULL */
    CheckRun on_reference;
} TaskTests;

enum { TASK_VISIBLE, TASK_HIDDEN, TASK_KINDS };

/* A check of the project that the known fix does not pass. */
typedef struct {
    const char *check;
    NameSample tests; /* as far as they are known */
} TaskConflict;

typedef struct {
    Session *session;
    const char *id;
    const char *text;
    bool is_new;
    const Tree *reference;
    const Tree *fix;    /* of --from or --rev; else NULL */
    Strings left;       /* the fix's changed tests and settings that are not taken, each with why */
    const Check *suite; /* whose settings the new checks get; or NULL */
    TestRunner runner;
    Strings args; /* for the runner, where there is no suite */
    TaskTests tests[TASK_KINDS];
    VEC(TaskConflict) conflicts;
    bool is_pending;
    Edits edits;
} Task;

/* Fills in the files, the fix and the runner. Fails if the builder can see a hidden test. */
MUST_CHECK bool task_gather(Task *task, Error *error);
/* Chooses the runner by the files alone. Fails, and tells how to write a check, if none fits. */
MUST_CHECK bool task_guess_runner(Task *task, Error *error);
/* The path of a Python or JavaScript test that failed by a syntax error of its own, or NULL. */
const char *task_unparsed_file(const CheckRun *run);
/* Whether a check of the staged project is one of the task's. */
bool task_adds(const Task *task, const Check *check);
/* Fails if a new check shares a test file with a check of the other visibility. */
MUST_CHECK bool task_check_unshown(const Task *task, const Checks *staged, Error *error);
/* Runs the repository's suite on the fix, with the pinned tests put back. */
MUST_CHECK bool task_find_conflicts(Task *task, Error *error);
/* Adds the edits that make the promise and its checks. */
MUST_CHECK bool task_write(Task *task, Error *error);
MUST_CHECK bool task_write_pending(Task *task, Error *error);
/* Tries the staged tests across the bridge, chooses whether they cross it, and then plans the edits
 * and stages them again. */
MUST_CHECK bool task_choose_bridge(Task *task, Project *staged, Error *error);
/* The project as it would be with the edits, loaded from a copy. */
MUST_CHECK bool task_stage(const Task *task, Project *staged, Error *error);

void task_print(Out *out, const Task *task);
json_t *task_json(const Task *task);
