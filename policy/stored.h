/* Baselines and checks read back from the forms in which they are digested and stored.
 *
 * They are decoded, and not validated again. They must then give the same digest, so a setting that
 * this release does not know is never passed over. */
#pragma once

#include "policy/baseline.h"

/* Decodes a baseline. Its checks have only what a decision needs: no statement, command or
 * files. */
MUST_CHECK bool stored_baseline(Pool *pool, json_t *summary, json_t *policy, const Buf *intent,
                                Baseline *baseline, Error *error);
/* Fills in the rest of one of those checks from its definition. Only the view's digest is read. */
MUST_CHECK bool stored_check(Pool *pool, const Baseline *baseline, json_t *definition,
                             const View *view, Check *check, Error *error);
