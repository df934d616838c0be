/* What init has found in a workspace, and how its suite did in a cell. */
#pragma once

#include "examiner/adopt/tryout.h"
#include "report/out.h"

void adoption_print(Out *out, const Adoption *adoption, const Tryouts *tryouts);
json_t *adoption_json(const Adoption *adoption, const Tryouts *tryouts);
