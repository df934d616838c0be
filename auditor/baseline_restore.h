/* Reading a baseline and its checks back from the store: the reverse of
 * examiner/record/baseline_store.h.
 *
 * Call restore_baseline, then restore_check for each check of interest, then restore_files if the
 * checks are to run. */
#pragma once

#include "ledger/object_store.h"
#include "policy/baseline.h"

/* The checks of the restored baseline have only what a decision needs. */
MUST_CHECK bool restore_baseline(Pool *pool, const Store *store, const Digest *digest,
                                 Baseline *baseline, Error *error);
/* Whether the store has the check's definition. Only an approval stores one, and a pack may leave
 * it out. */
bool restore_has_check(const Store *store, const Check *check);
/* Completes a check of a restored baseline, except for its files. */
MUST_CHECK bool restore_check(Pool *pool, const Store *store, const Baseline *baseline,
                              Check *check, Error *error);
/* Lists the files of a restored check, as an object whose keys are their paths. */
MUST_CHECK bool restore_listing(Pool *pool, const Store *store, const Check *check,
                                json_t **listing, Error *error);

/* Gives restored checks their files, copied into `cache` for as long as the pool lasts. */
MUST_CHECK bool restore_files(Pool *pool, const Store *store, const char *cache, Checks *checks,
                              const bool *chosen, Error *error);
