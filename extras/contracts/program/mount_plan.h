/* Turns a contract's `filesystem` into mounts for the agent's cell. Mounts cannot say all that
 * patterns can, so lib/compare_files.c also checks the files that the agent leaves. */
#pragma once

#include "builder/cell/agent.h"
#include "extras/contracts/lib/format/contract.h"

/* It also makes the folders that may be written and are not there yet. */
MountPlanner mount_plan_make;
