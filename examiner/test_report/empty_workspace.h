/* A workspace with no file, as after a wrong path or a failed checkout, keeps no promise. */
#pragma once

#include "examiner/prepare/job_io.h"
#include "examiner/prepare/run_env.h"

/* Turns a pass on an empty snapshot into a failure, unless the check is meant to pass there. */
void empty_judge(const RunEnv *run_env, const Check *check, JobEnd *end);
