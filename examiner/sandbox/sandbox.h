/* Runs checks in cells.
 *
 *   warrant                 holds the keys and the hidden checks; enters no namespace
 *   `- launcher             this program executed afresh, so that its memory and command line hold
 *      |                    neither. Gathers all that cells may see into its own root, the yard
 *      `- warden            one for each check: starts its cells, collects the output, enforces the
 *         |                 limits and reports the outcome
 *         |- check cell     PID 1, which builds the root, drops privileges and runs the command
 *         `- workspace cell under split only: PID 1 runs what the check's stand-ins ask for
 *
 * Each process ends when the channel to the one above it closes, so nothing outlives warrant.
 *
 * Call sandbox_start, then sandbox_submit and sandbox_collect for each check. */
#pragma once

#include "base/error.h"
#include "base/terms.h"

#include <sys/types.h>

#define SANDBOX_LAUNCHER "warrant-cell"
/* Under the plan's folder: the unpacked snapshot, and each view of a check folder by number. */
#define SANDBOX_TREES "trees"
#define SANDBOX_SNAPSHOT_TREE "snapshot"

typedef struct {
    const char *source;  /* a real path on the host */
    const char *target;  /* in the cell */
    const char *in_home; /* where the cell's home links to it, or "" */
} SandboxMount;

/* What all the cells of one run have in common. None of it is hidden from the builder's code. */
typedef struct {
    bool is_bare; /* no cells at all */
    const char *folder;
    VEC(SandboxMount) mounts; /* parents before their children */
    Strings path;
    Strings env;
    Strings private_paths; /* covered wherever a mount would show them */
    Strings executables;   /* of the snapshot; each gets a stand-in */
} SandboxPlan;

/* The part of a job that passes through the launcher's memory. */
typedef struct {
    Isolation isolation;
    bool network;
    bool in_workspace;
    Limits limits;
    uint64_t view;
} JobTerms;

typedef struct {
    JobTerms terms;
    const char *id;
    Strings command;
    Strings env;
} Job;

typedef struct {
    Result result;
    Cause cause;
    int exit_status; /* -1 if the command did not exit by itself */
    int signal;
    int64_t started;
    uint64_t milliseconds;
    Error detail; /* of an error */
} Outcome;

/* A job under way. `channel` becomes readable when it has ended. */
typedef struct {
    int channel;
    int output;
} Ticket;

typedef struct Sandbox Sandbox;

/* Who must own the trees, as unpack.h takes it: under root, cells run as another user. */
uid_t sandbox_tree_owner(bool is_bare);
/* The pool stops the sandbox, and waits until all of its processes have ended. */
MUST_CHECK bool sandbox_start(Pool *pool, const SandboxPlan *plan, Sandbox **sandbox, Error *error);
MUST_CHECK bool sandbox_submit(const Sandbox *sandbox, const Job *job, Ticket *ticket,
                               Error *error);
/* Waits for the job's end. Its output can then be read from `ticket->output`. */
void sandbox_collect(const Ticket *ticket, Outcome *outcome);
/* Cancels the job if it is still running. */
void sandbox_release(Ticket *ticket);

/* What main does if it was started under the name SANDBOX_LAUNCHER. */
_Noreturn void launcher_main(void);
