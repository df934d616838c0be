/* The facts of the rule for `require_controls`. controls.c states the rule. */
#pragma once

#include "ledger/control_run.h"

typedef struct Facts Facts;

/* The run of the controls that counts for this baseline, or NULL. */
const ControlRun *controls_in_force(const Facts *facts, const Digest *baseline);
