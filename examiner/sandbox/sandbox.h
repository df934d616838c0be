/* Runs checks in cells.
 *
 *   warrant                 holds the keys and the hidden checks; enters no namespace
 *   `- launcher             this program executed afresh, so that its memory and command line hold
 *      |                    neither. Gathers all that cells may see into its own root, the staging
 * root
 *      `- supervisor            one for each check: starts its cells, collects the output, enforces
 * the |                 limits and reports the outcome
 *         |- check cell     PID 1, which builds the root, drops privileges and runs the command
 *         `- workspace cell under split only: PID 1 runs what the check's stand-ins ask for
 *
 * Each process ends when the channel to the one above it closes, so nothing outlives warrant.
 *
 * Call sandbox_start, then sandbox_submit and sandbox_collect for each check. */
#pragma once

#include "base/buf.h"
#include "base/common_types.h"
#include "base/error.h"

#include <limits.h>
#include <sys/types.h>

#define SANDBOX_LAUNCHER "warrant-cell"
#define SANDBOX_LARGEST_REPORT (64 * MIB)
enum { SANDBOX_NO_TIMEOUT = 365 * 24 * 3600 };
/* In the plan's folder, and under the same names in the staging root. */
#define SANDBOX_SNAPSHOT "/snapshot" /* a link to the unpacked snapshot */
#define SANDBOX_VIEWS "/views"       /* by number: a check's files, or a step's inputs */
#define SANDBOX_RESULTS "/results"   /* by step: what one with inputs made, or is to make */
/* In the plan's folder. Only a job that has listeners gets the mounts that come from there. */
#define SANDBOX_LISTENERS "/listeners"

typedef struct {
    const char *source;  /* a real path on the host */
    const char *target;  /* in the cell */
    const char *in_home; /* where the cell's home links to it, or "" */
} SandboxMount;

/* A folder of the host in an agent's cell, as its owner has it. */
typedef struct {
    SandboxMount mount;
    bool is_writable;
} LiveMount;

/* How an agent gets one path of its workspace. Each is its letter, then the path. */
typedef enum {
    SHOW_WRITABLE = 'w',
    SHOW_READ_ONLY = 'r',
    SHOW_EMPTY = 'e',   /* a read-only folder with only what later ones put in it */
    SHOW_LINK = 'l',    /* a copy of a link, in such a folder */
    SHOW_COVERED = 'x', /* there, if it is, but with nothing to read */
    SHOW_FROZEN = 'f',  /* read-only, if it is there */
} MountMode;

typedef struct {
    bool is_bare; /* no cells at all */
    bool wants_copies;
    bool has_snapshot;
    bool is_first_edition; /* as the run's order has it */

    uint64_t disk; /* for each step of setup */
    size_t steps;
    bool has_inputs[SETUP_MOST_STEPS + 2]; /* a control adds a step, and so does JOB_RESTORE */
    size_t lanes;
} PlanSettings;

/* What all the cells of one run have in common. None of it is hidden from the builder's code. */
typedef struct {
    PlanSettings terms;
    const char *folder;
    VEC(SandboxMount) mounts; /* parents before their children */
    Strings path;
    Strings env;
    Strings private_paths; /* covered wherever a mount would show them */
    VEC(LiveMount) live;   /* the workspace first */
    Strings mount_plan;    /* of that; the first is of its top, "." */
} SandboxPlan;

typedef enum {
    JOB_CHECK,
    JOB_STEP,     /* of setup: no check, and what it writes in the workspace is kept */
    JOB_TOOL,     /* neither check nor workspace */
    JOB_AGENT,    /* the live mounts, and neither check nor snapshot */
    JOB_STANDINS, /* no cell: makes the stand-ins, once setup is done */
    JOB_RESTORE,  /* no cell: puts back what setup changed of the snapshot, in a layer of its own */
} JobKind;

typedef enum {
    STREAMS_RECORDED,
    STREAMS_DATA,     /* standard input and output are the job's `stream` */
    STREAMS_TERMINAL, /* the command gets a terminal, whose other side is sent over `stream` */
    STREAMS_PIPES,    /* it gets three pipes, whose other ends are sent likewise */
} Streams;

/* What an agent's cell sends over `stream` before that, unless its streams are data. The proxy's
 * listener is absent where the cell has the host's network. */
enum { AGENT_RPC_CLIENT, AGENT_FOLDER, AGENT_PROXY, AGENT_FDS };

/* A workspace that differs from the snapshot. Its setup writes to a lane, in the place of whatever
 * the one before it there has made. A zeroed one is the snapshot itself. */
typedef struct {
    size_t lane;     /* from 1 */
    uint64_t patch;  /* the view that holds the files that differ */
    uint64_t redone; /* a bit for each step whose inputs are among them */
} Variant;

/* What the check's cell of a split job has in the place of the stand-ins: see
 * bridge/test_side.h. */
typedef struct {
    bool is_used;
    uint64_t view;
    uint64_t steps; /* a bit for each step of setup whose result lies over that */
} TestLayers;

/* The part of a job that passes through the launcher's memory. */
typedef struct {
    JobKind kind;
    Streams streams;
    Isolation isolation;
    bool network;
    bool in_workspace;
    bool is_held; /* its cells are made, and its command waits for sandbox_let_go */
    Limits limits;
    uint64_t lead; /* seconds that its services may take, before the timeout counts */
    uint64_t view;
    size_t step; /* how many steps of setup come before it */
    Variant variant;
    TestLayers tests;
    bool has_report;
    bool has_listeners; /* see names/listeners.h */
} JobSettings;

typedef struct {
    JobSettings terms;
    const char *id;
    const char *subfolder; /* of the workspace, in which it starts; or NULL */
    Strings command;
    Strings env;
    Strings secrets; /* NAME=value, like `env`, but they never cross to the workspace's cell */
    Services services;
    VEC(Strings) needs; /* the programs that its command must find, then those of each service */
    int stream;
} Job;

/* A file that a check has left for the examiner. */
typedef struct {
    uint64_t size;
    int error; /* why there is none, as errno would say */
} LeftFile;

typedef struct {
    Result result;
    Cause cause;
    int exit_status; /* -1 if the command did not exit by itself */
    int signal;
    int64_t started;
    uint64_t milliseconds;
    bool had_cgroup;
    LeftFile report;            /* follows its output */
    LeftFile log;               /* of the listeners; follows its report */
    bool shared_its_code;       /* it was split, but ran its own code in the workspace's cell */
    char missing[NAME_MAX + 1]; /* the program for want of which it did not start, or empty */
    Error detail;               /* of an error, and of whatever else its output does not explain */
} Outcome;

/* A job under way. `channel` becomes readable when it has ended. */
typedef struct {
    int channel;
    int output;
} JobHandle;

typedef struct Sandbox Sandbox;

/* Who must own the trees, as unpack.h takes it: under root, cells run as another user. */
uid_t sandbox_tree_owner(bool is_bare);
/* The pool stops the sandbox, and waits until all of its processes have ended. */
MUST_CHECK bool sandbox_start(Pool *pool, const SandboxPlan *plan, Sandbox **sandbox, Error *error);
/* What the launcher found that it can use. */
typedef struct {
    bool overlays;
    bool cgroups;
} HostFeatures;

HostFeatures sandbox_means(const Sandbox *sandbox);
MUST_CHECK bool sandbox_submit(const Sandbox *sandbox, const Job *job, JobHandle *job_handle,
                               Error *error);
MUST_CHECK bool sandbox_let_go(const JobHandle *job_handle, Error *error);
/* Waits until the job has ended, or the user interrupts. */
MUST_CHECK bool sandbox_await(const JobHandle *job_handle, Error *error);
/* For a job that has ended. */
void sandbox_collect(const JobHandle *job_handle, Outcome *outcome);
MUST_CHECK bool sandbox_read_output(const JobHandle *job_handle, Buf *output, Error *error);
/* Cancels the job if it is still running. */
void sandbox_release(JobHandle *job_handle);

/* What main does if it was started under the name SANDBOX_LAUNCHER. */
_Noreturn void launcher_main(void);
