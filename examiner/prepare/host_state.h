/* Tells whether the programs that cells have from the host may have changed. */
#pragma once

#include "base/digest.h"
#include "policy/project.h"

/* It differs after a package was installed, upgraded or removed, and after a change under
 * /usr/local or in one of the policy's mounts. It goes by times of change, which nobody can set. */
MUST_CHECK bool host_state(const Project *project, Digest *state, Error *error);
