/* With `require_controls`, the checks of this baseline must have passed their controls. */
#pragma once

#include "ledger/control_run.h"

typedef struct Facts Facts;

/* The run that counts for this baseline, or NULL. */
const ControlRun *controls_in_force(const Facts *facts, const Digest *baseline);
