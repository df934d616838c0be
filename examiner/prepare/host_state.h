/* Tells whether the programs that cells have from the host may have changed. */
#pragma once

#include "base/digest.h"
#include "policy/project.h"

/* Gives a digest that changes when a package is installed, upgraded or removed, and when something
 * changes under /usr/local or in one of the policy's mounts. It is made from the files' status
 * change times, which no user can set. */
MUST_CHECK bool host_state(const Project *project, Digest *state, Error *error);
