/* Reading a baseline and its checks back from the store: the reverse of
 * examiner/record/baseline_store.h. */
#pragma once

#include "ledger/object_store.h"
#include "policy/baseline.h"

/* Its checks have only what a decision needs. */
MUST_CHECK bool restore_baseline(Pool *pool, const Store *store, const Digest *digest,
                                 Baseline *baseline, Error *error);
/* Only an approval stores a check, and a pack may leave it out. */
bool restore_has_check(const Store *store, const Check *check);
/* Gives such a check all but its files. */
MUST_CHECK bool restore_check(Pool *pool, const Store *store, const Baseline *baseline,
                              Check *check, Error *error);
/* The entries of the parts of a restored check's view, by path. */
MUST_CHECK bool restore_listing(Pool *pool, const Store *store, const Check *check,
                                json_t **listing, Error *error);

/* Gives restored checks their files, copied into `cache` for as long as the pool lasts. */
MUST_CHECK bool restore_files(Pool *pool, const Store *store, const char *cache, Checks *checks,
                              const bool *chosen, Error *error);
