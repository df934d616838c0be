/* The difference that a pin accepts. It goes with the change, through a rebase too, and becomes
 * the reference for other changes only once their base has it. */
#pragma once

#include "examiner/pinned/difference.h"
#include "ledger/object_store.h"
#include "ledger/pins.h"

/* Makes the object that a pin names. */
MUST_CHECK bool accepted_describe(Pool *pool, const Tree *base, const Tree *snapshot,
                                  const PinnedChanges *changes, Buf *object, Error *error);
/* Whether each file of the pin's difference has changed since, in `base`. */
MUST_CHECK bool accepted_has_landed(const Store *store, const Pin *pin, const Tree *base,
                                    bool *has_landed, Error *error);
/* If `snapshot` differs from `base` in each of those files just as was accepted, adds their paths.
 */
MUST_CHECK bool accepted_find(Pool *pool, const Store *store, const Pin *pin, const Tree *base,
                              const Tree *snapshot, Strings *paths, Error *error);
/* `tree`, but with these paths as `snapshot` has them. It reads from both. */
const Tree *accepted_apply(Pool *pool, const Tree *tree, const Tree *snapshot,
                           const Strings *paths);
