/* Writes the parts of a plan and of a job that have no fixed size as payloads (channel.h), and
 * reads them back. A failure to read leaves its cause in errno. */
#pragma once

#include "base/buf.h"
#include "examiner/sandbox/job.h"
#include "examiner/sandbox/plan.h"

Buf plan_pack(Pool *pool, const SandboxPlan *plan);
MUST_CHECK bool plan_unpack(Pool *pool, int fd, SandboxPlan *plan);

/* A job's script is its ID, commands and variables: the part that may be hidden. */
Buf script_pack(Pool *pool, const Job *job);
MUST_CHECK bool script_unpack(Pool *pool, int fd, Job *job);
