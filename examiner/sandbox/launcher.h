/* What passes between warrant and its launcher.
 *
 *   warrant                              launcher
 *   PlanSettings                       -->
 *                                   <--  Progress: it has a user namespace
 *   writes the namespace's ID maps
 *   PlanSettings and PLAN_FDS          -->
 *   under root, each live mount     -->
 *                                   <--  Progress: the staging root is built
 *   JobSettings and JOB_FDS, each job  -->  forks a supervisor, which sends an Outcome on JOB_REPLY
 *
 * The last descriptor of each set may be absent. */
#pragma once

#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/sandbox.h"

enum { LAUNCHER_CHANNEL = 3 };
enum { PLAN_PAYLOAD, PLAN_CGROUP, PLAN_FDS };
enum { JOB_REPLY, JOB_SCRIPT, JOB_OUTPUT, JOB_STREAM, JOB_FDS };

typedef struct {
    bool worked;
    HostFeatures host_features;
    Error error;
} Progress;

Buf plan_pack(Pool *pool, const SandboxPlan *plan);
MUST_CHECK bool plan_unpack(Pool *pool, int fd, SandboxPlan *plan);

/* A job's script is its ID, commands and variables: the part that may be hidden. */
Buf script_pack(Pool *pool, const Job *job);
MUST_CHECK bool script_unpack(Pool *pool, int fd, Job *job);
