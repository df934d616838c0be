/* The difference in the pinned files that a pin accepts. It applies to the change that was pinned,
 * also after a rebase. It binds other changes only once their base contains it. */
#pragma once

#include "examiner/pinned/difference.h"
#include "ledger/object_store.h"
#include "ledger/pins.h"

/* Makes the stored object that a pin names as its `difference`: for each changed path, the base's
 * version and the edit. */
MUST_CHECK bool accepted_describe(Pool *pool, const Tree *base, const Tree *snapshot,
                                  const PinnedChanges *changes, Buf *object, Error *error);
/* Tells whether `base` contains the pin's change, that is, whether none of the pin's files is still
 * as it was before the pin. */
MUST_CHECK bool accepted_has_landed(const Store *store, const Pin *pin, const Tree *base,
                                    bool *has_landed, Error *error);
/* If `snapshot` differs from `base` by every edit that the pin accepts, adds the edited files to
 * `paths`. Otherwise adds nothing. */
MUST_CHECK bool accepted_find(Pool *pool, const Store *store, const Pin *pin, const Tree *base,
                              const Tree *snapshot, Strings *paths, Error *error);
/* Returns `tree`, but with `paths` as `snapshot` has or lacks them. The result reads from both
 * trees, which must outlive it. */
const Tree *accepted_apply(Pool *pool, const Tree *tree, const Tree *snapshot,
                           const Strings *paths);
