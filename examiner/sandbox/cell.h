/* One cell, from its first process to its last report. */
#pragma once

#include "examiner/sandbox/sandbox.h"
#include "examiner/sandbox/seccomp.h"

/* What the launcher has prepared for all cells. */
typedef struct {
    SandboxPlan plan;
    SyscallFilter filter;
    HostFeatures host_features;
    int cgroups; /* the delegated one, if the means include it */
} Site;

typedef enum {
    CELL_TOGETHER,       /* shared: the check and the workspace; also a step, or a tool */
    CELL_CHECK_SIDE,     /* split: the check and the stand-ins */
    CELL_WORKSPACE_SIDE, /* split: the workspace, serving the stand-ins */
    CELL_BARE,           /* no sandbox: only a process group and copies of the folders */
} CellKind;

typedef struct {
    const Site *site;
    const JobSettings *terms;
    CellKind kind;
    bool has_own_network; /* else it keeps the supervisor's */
    const char *folder;   /* a bare job's, which the supervisor makes and removes */
    int work;             /* the job's script; for the workspace side, the exec server's socket */
    int output;           /* -1 for the workspace side */
    int stream;           /* -1 unless the terms ask for one */
    int cgroup;           /* -1 if there is none */
} CellPlan;

/* PID 1 reports on a channel that nothing else in the cell can reach, so that a failed set-up
 * never looks like a failed check. */
typedef enum {
    REPORT_READY, /* with READY_FDS; the builder's code can run from here on */
    REPORT_WATCH, /* with the listener of a process that is about to start: see syscall_watch.h */
    REPORT_SERVICES_UP,
    REPORT_ENDED,
    REPORT_ERROR,
} ReportKind;

enum { READY_PROC, READY_DISK, READY_SEGMENTS /* System V memory; may be absent */, READY_FDS };

typedef struct {
    ReportKind kind;
    int wait_status;            /* if it ended */
    Cause cause;                /* if it is an error */
    size_t service;             /* from 1: the one that is watched, or has failed */
    char missing[NAME_MAX + 1]; /* the program that the cell lacks, if that is the error */
    Error error;
} CellReport;

typedef struct {
    pid_t pid;
    int channel;
    int watched[READY_FDS];
} Cell;

#define CELL_NONE ((Cell){0, -1, {-1, -1, -1}})

MUST_CHECK bool cell_start(const CellPlan *plan, Cell *cell, Error *error);
void cell_kill(const Cell *cell);
/* Waits until all of its processes are gone, and the kernel has taken its mounts apart. */
void cell_await(Cell *cell);

/* Turns on the loopback interface of a new network namespace. */
MUST_CHECK bool cell_raise_loopback(Error *error);
