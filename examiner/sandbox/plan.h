/* The plan of a sandbox: what all the cells of one run have in common. Nothing in the plan is
 * hidden from the builder's code. */
#pragma once

#include "base/common_types.h"
#include "base/vec.h"

/* These are in the plan's folder, and under the same names in the staging root. */
#define SANDBOX_SNAPSHOT "/snapshot" /* a link to the unpacked snapshot */
#define SANDBOX_VIEWS "/views"       /* numbered folders: a check's files, or a step's inputs */
#define SANDBOX_RESULTS "/results"   /* the result of each step of setup that has inputs */
/* This is in the plan's folder. Mounts that come from it go only to jobs with `has_listeners`. */
#define SANDBOX_LISTENERS "/listeners"

typedef struct {
    const char *source;  /* a real path on the host */
    const char *target;  /* the path in the cell */
    const char *in_home; /* where the cell's home gets a link to the target, or "" */
} SandboxMount;

/* A folder of the host in an agent's cell. The agent has the rights of the folder's owner. */
typedef struct {
    SandboxMount mount;
    bool is_writable;
} LiveMount;

/* How an agent gets one path of its workspace. An item of `mount_plan` is one of these letters,
 * followed by the path. */
typedef enum {
    SHOW_WRITABLE = 'w',
    SHOW_READ_ONLY = 'r',
    SHOW_EMPTY = 'e',   /* a read-only folder that holds only what later items put in it */
    SHOW_LINK = 'l',    /* a copy of a link, in a SHOW_EMPTY folder */
    SHOW_COVERED = 'x', /* if the path exists, it is left with nothing to read */
    SHOW_FROZEN = 'f',  /* if the path exists, it is read-only */
} MountMode;

/* The part of the plan that has a fixed size. */
typedef struct {
    bool is_bare;      /* no cells at all: see no_sandbox.h */
    bool wants_copies; /* real copies, even where overlays work */
    bool has_snapshot;
    bool is_first_edition; /* behave as the first edition of the examiner did */

    uint64_t disk;                         /* the most bytes that one step of setup may write */
    size_t steps;                          /* how many steps setup has */
    bool has_inputs[SETUP_MOST_STEPS + 2]; /* a control adds a step, and so does JOB_RESTORE */
    size_t lanes;                          /* how many variants can exist at once: see job.h */
} PlanSettings;

typedef struct {
    PlanSettings settings;
    const char *folder;
    VEC(SandboxMount) mounts; /* parents before their children */
    Strings path;             /* the folders at the front of PATH */
    Strings env;
    Strings private_paths; /* covered wherever a mount would show them */
    VEC(LiveMount) live;   /* the first is the workspace */
    Strings mount_plan;    /* for the live workspace; the first item is for its top, "." */
} SandboxPlan;

/* The optional features of the kernel that the launcher found it can use. */
typedef struct {
    bool overlays;
    bool cgroups;
} HostFeatures;
