/* The messages between warrant and its launcher.
 *
 *   warrant                                 launcher
 *   PlanSettings                       -->
 *                                      <--  Progress: it has a user namespace
 *   (writes the namespace's ID maps)
 *   PlanSettings and PLAN_FDS          -->
 *   under root, each live mount        -->
 *                                      <--  Progress: the staging root is built
 *   JobSettings and JOB_FDS, each job  -->  forks a supervisor, which sends an Outcome on JOB_REPLY
 *
 * The last descriptor of each set may be absent. serialize.h has the formats of the payloads. */
#pragma once

#include "base/error.h"
#include "examiner/sandbox/plan.h"

#define SANDBOX_LAUNCHER "warrant-cell" /* the launcher's argv[0] */

enum { LAUNCHER_CHANNEL = 3 };
enum { PLAN_PAYLOAD, PLAN_CGROUP, PLAN_FDS };
enum { JOB_REPLY, JOB_SCRIPT, JOB_OUTPUT, JOB_STREAM, JOB_FDS };

typedef struct {
    bool worked;
    HostFeatures host_features;
    Error error;
} Progress;
