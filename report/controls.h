/* The view of `warrant check --controls`. */
#pragma once

#include "examiner/run/controls.h"
#include "report/shared_rows.h"

void controls_print(Out *out, const Baseline *baseline, const ControlResults *results,
                    uint64_t entry);
