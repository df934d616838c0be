/* Which checks a run takes, and how often, by what the ledger says of its snapshot and its change.
 */
#pragma once

#include "examiner/examine.h"

/* `selected` has an item for each check. NULL is all of them. */
RunPlan run_plan(Pool *pool, const Baseline *baseline, const Facts *facts, const Occasion *occasion,
                 const bool *selected);
