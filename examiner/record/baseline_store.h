/* Putting a baseline into the store, so that what was approved or judged can be read later. */
#pragma once

#include "ledger/object_store.h"
#include "policy/baseline.h"

/* Stores the baseline itself, with its intent and policy. */
MUST_CHECK bool baseline_store_baseline(Store *store, const Baseline *baseline, Error *error);
/* Stores each check's definition and files, which an approval needs. */
MUST_CHECK bool baseline_store_checks(Store *store, const Baseline *baseline, Error *error);
