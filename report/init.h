/* The view of `warrant init`: what it has found in a workspace, and how its suite did in a cell. */
#pragma once

#include "examiner/adopt/trial_run.h"
#include "report/output.h"

void init_view_print(Out *out, const Adoption *adoption, const Tryouts *tryouts);
json_t *init_view_json(const Adoption *adoption, const Tryouts *tryouts);
