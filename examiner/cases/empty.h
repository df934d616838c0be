/* A workspace with no file, as after a wrong path or a failed checkout, keeps no promise. */
#pragma once

#include "examiner/rig.h"
#include "examiner/task.h"

/* Turns a pass on an empty snapshot into a failure, unless the check is meant to pass there. */
void empty_judge(const Rig *rig, const Check *check, TaskEnd *end);
