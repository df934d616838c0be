/* What a supervisor tells a new cell, and what the cell reports back. */
#pragma once

#include "examiner/sandbox/job.h"
#include "examiner/sandbox/plan.h"
#include "examiner/sandbox/seccomp.h"

#include <limits.h>

/* What the launcher has prepared for all the cells of a run. */
typedef struct {
    SandboxPlan plan;
    SyscallFilter filter;
    HostFeatures host_features;
    int parent_cgroup; /* the delegated cgroup, if `host_features.cgroups` is set */
} SandboxContext;

typedef enum {
    CELL_TOGETHER,       /* a job's only cell: a shared check, a step, a tool or an agent */
    CELL_CHECK_SIDE,     /* under split: the check and the stand-ins */
    CELL_WORKSPACE_SIDE, /* under split: the workspace, serving the stand-ins */
    CELL_BARE,           /* no sandbox: only a process group and copies of the folders */
} CellKind;

typedef struct {
    const SandboxContext *context;
    const JobSettings *settings;
    CellKind kind;
    bool has_own_network; /* otherwise the cell stays in the supervisor's network namespace */
    const char *folder;   /* the folder of a bare job, which the supervisor makes and removes */
    int work;             /* the job's script; for the workspace side, the exec server's socket */
    int output;           /* -1 for the workspace side */
    int stream;           /* -1 unless the settings ask for one */
    int cgroup;           /* -1 if there is none */
} CellPlan;

/* PID 1 reports on a channel that nothing else in the cell can reach, so that a failed set-up
 * never looks like a failed check. */
typedef enum {
    REPORT_READY, /* comes with READY_FDS; the builder's code can run from here on */
    REPORT_WATCH, /* comes with the listener of a process about to start: see syscall_watch.h */
    REPORT_SERVICES_UP,
    REPORT_ENDED,
    REPORT_ERROR,
} ReportKind;

/* The descriptors through which the supervisor looks into the cell. */
enum {
    READY_PROC,     /* the cell's /proc */
    READY_DISK,     /* the cell's root, which is on its disk */
    READY_SEGMENTS, /* the table of its System V shared memory; may be absent */
    READY_FDS,
};

typedef struct {
    ReportKind kind;
    int wait_status;            /* for REPORT_ENDED */
    Cause cause;                /* for REPORT_ERROR */
    size_t service;             /* the service that is watched or has failed, from 1 */
    char missing[NAME_MAX + 1]; /* the program that the cell lacks, if that is the error */
    Error error;
} CellReport;
