/* Runs jobs, such as checks and steps of setup, in cells. A cell is a set of new namespaces with a
 * root of its own, no privileges and a system-call filter.
 *
 *   warrant                    sandbox.c     holds the keys and hidden checks; enters no namespace
 *   `- launcher                launcher.c    one for a run; builds the staging root
 *      `- supervisor           supervisor.c  one for a job; enforces limits, reports the outcome
 *         |- check cell        cell_init.c   PID 1; builds its root, drops privileges, runs the job
 *         `- workspace cell    cell_init.c   under split only; runs what the stand-ins ask for
 *
 * The launcher is this program executed afresh, so that neither its memory nor its command line
 * holds a key or a hidden check. Each process ends when the channel to its parent closes, so
 * nothing outlives warrant.
 *
 * Call sandbox_start once. Then, for each job: sandbox_submit, sandbox_await, sandbox_collect,
 * sandbox_read_output and sandbox_release. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "examiner/sandbox/job.h"
#include "examiner/sandbox/outcome.h"
#include "examiner/sandbox/plan.h"

#include <sys/types.h>

typedef struct Sandbox Sandbox;

/* A job under way. `channel` becomes readable when the job has ended. */
typedef struct {
    int channel;
    int output;
} JobHandle;

/* Who must own the files that cells get, in the form that unpack.h takes. Under root, cells run as
 * another user. */
uid_t sandbox_tree_owner(bool is_bare);

/* When `pool` ends, it stops the sandbox and waits until all of its processes have ended. */
MUST_CHECK bool sandbox_start(Pool *pool, const SandboxPlan *plan, Sandbox **sandbox, Error *error);
HostFeatures sandbox_host_features(const Sandbox *sandbox);

MUST_CHECK bool sandbox_submit(const Sandbox *sandbox, const Job *job, JobHandle *job_handle,
                               Error *error);
/* Starts the command of a job that was submitted with `is_held`. */
MUST_CHECK bool sandbox_start_held(const JobHandle *job_handle, Error *error);
/* Waits until the job has ended, or the user interrupts. */
MUST_CHECK bool sandbox_await(const JobHandle *job_handle, Error *error);
/* Gives the outcome of a job that has ended. */
void sandbox_collect(const JobHandle *job_handle, Outcome *outcome);
MUST_CHECK bool sandbox_read_output(const JobHandle *job_handle, Buf *output, Error *error);
/* Cancels the job if it is still running. */
void sandbox_release(JobHandle *job_handle);
