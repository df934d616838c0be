/* A job: one piece of work for the sandbox, such as a check or a step of setup. */
#pragma once

#include "base/common_types.h"
#include "base/vec.h"

enum { SANDBOX_NO_TIMEOUT = 365 * 24 * 3600 };

typedef enum {
    JOB_CHECK,
    JOB_STEP,     /* a step of setup: it sees no check, and its changes to the workspace are kept */
    JOB_TOOL,     /* it sees neither a check nor the workspace */
    JOB_AGENT,    /* it sees the live mounts, and neither a check nor the snapshot */
    JOB_STANDINS, /* no cell: makes the stand-ins, once setup is done */
    JOB_RESTORE,  /* no cell: examines what setup changed (prepare/setup_changes.h) */
} JobKind;

typedef enum {
    STREAMS_RECORDED,
    STREAMS_DATA,     /* standard input and output are the job's `stream` */
    STREAMS_TERMINAL, /* the command gets a terminal, whose other side is sent over `stream` */
    STREAMS_PIPES,    /* the command gets three pipes, whose other ends are sent over `stream` */
} Streams;

/* The descriptors that an agent's cell sends over `stream` first, except under STREAMS_DATA. The
 * proxy's listener is absent if the cell has the host's network. */
enum { AGENT_RPC_CLIENT, AGENT_FOLDER, AGENT_PROXY, AGENT_FDS };

/* A workspace that differs from the snapshot. Its steps of setup write to a lane, which is a set of
 * disks, and replace what the lane's previous variant left. A zeroed Variant is the snapshot. */
typedef struct {
    size_t lane;     /* from 1 */
    uint64_t patch;  /* the view that holds the files that differ */
    uint64_t redone; /* a bit for each step whose inputs include one of those files */
} Variant;

/* What the check's cell of a split job gets instead of stand-ins: see bridge/test_side.h. */
typedef struct {
    bool is_used;
    uint64_t view;
    uint64_t steps; /* a bit for each step of setup whose result lies over the view */
} TestLayers;

/* The part of a job that passes through the launcher's memory. Every cell inherits a copy of that
 * memory, so nothing hidden may be put here. */
typedef struct {
    JobKind kind;
    Streams streams;
    Isolation isolation;
    bool network;
    bool in_workspace;
    bool is_held; /* the cells are made, but the command waits for sandbox_start_held */
    Limits limits;
    uint64_t lead; /* seconds that the services may take before the timeout counts */
    uint64_t view; /* the number of the job's folder in SANDBOX_VIEWS */
    size_t step;   /* how many steps of setup come before this job */
    Variant variant;
    TestLayers tests;
    bool has_report;
    bool has_listeners; /* see test_names/listeners.h */
} JobSettings;

typedef struct {
    JobSettings settings;
    const char *id;
    const char *subfolder; /* the folder of the workspace in which the job starts, or NULL */
    Strings command;
    Strings env;
    Strings secrets; /* NAME=value, like `env`, but they never cross to the workspace's cell */
    Services services;
    VEC(Strings) needs; /* the programs that the command needs, then those of each service */
    int stream;
} Job;
